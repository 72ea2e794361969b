"""Fill the recipe's tables on Multi30K's captions, with no pairs. Run again, it resumes."""

from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from scipy.stats import spearmanr

from pipelines.datasets import multi30k
from pipelines.runs import (
    COST,
    Metrics,
    Runs,
    both_ways,
    cost_cells,
    print_table,
    run_command,
    score_cell,
    table_parser,
    test_cell,
)

# name: (the language beside English, how the data differs)
VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "de": ("de", {}),
    "de-watched": ("de", {"parallel_dev": True}),  # val is shown, and chooses no checkpoint
    "fr": ("fr", {}),
    "cs": ("cs", {}),
    "de-other-alphabet": ("de", {"other_alphabet": "de"}),
    "de-500-pairs": ("de", {"true_pairs": 500}),
    "de-no-pictures": ("de", {"images": None}),
    "de-shuffled-pictures": ("de", {"shuffle_pictures": True}),
}


def main() -> None:
    parser = table_parser(__doc__)
    parser.add_argument("--images", type=Path, required=True, help="a features .npz, or the photos")
    arguments = parser.parse_args()
    runs = Runs(arguments)

    def recipe(name: str, language: str, options: dict[str, Any]) -> dict[str, Any]:
        options = {"images": arguments.images} | options
        data = multi30k.captions(
            arguments.source, runs.data_folder(name), (language, "en"), **options
        )
        return {"directions": both_ways((language, "en")), "data": data}

    def supervised() -> dict[str, Any]:
        data = multi30k.parallel(arguments.source, runs.data_folder("pairs"), ("en", "de"), None)
        return {"method": "supervised", "directions": [["en", "de"]], "data": data}

    results = {
        name: runs.metrics(name, partial(recipe, name, *VARIANTS[name])) for name in VARIANTS
    }
    rows = [[name, *_cells(metrics, VARIANTS[name][0])] for name, metrics in results.items()]
    rows.append(["de-supervised", *_cells(runs.metrics("de-supervised", supervised), "de")])
    header = ["run", "into English", "from English", "word by word: into; from", *COST]
    print_table("Paper-style BLEU / chrF on test_2016", header, rows)
    if watched := results["de-watched"]:
        _print_tracking(watched)


def _print_tracking(metrics: Metrics) -> None:
    validations = [m for m in metrics["history"] if "dev/unsupervised_score" in m["values"]]
    scores = [m["values"]["dev/unsupervised_score"] for m in validations]
    bleu = [
        fmean(v for k, v in m["values"].items() if k.startswith("dev/bleu/")) for m in validations
    ]
    rows = [
        [f"{m['minutes']:.1f}", f"{s:.1f}", f"{b:.1f}"]
        for m, s, b in zip(validations, scores, bleu, strict=True)
    ]
    title = f"The unsupervised score and true BLEU: Spearman's ρ = {spearmanr(scores, bleu)[0]:.2f}"
    print_table(title, ["minutes", "score", "mean BLEU on val"], rows)


def _cells(metrics: Metrics | None, language: str) -> list[str]:
    scores = [
        test_cell(metrics, way, "bleu_lc_tok") for way in ((language, "en"), ("en", language))
    ]
    glossed = (metrics or {}).get("word_by_word", {}).values()
    words = "; ".join(score_cell(one, "bleu_lc_tok") for one in glossed)
    return [*scores, words, *cost_cells(metrics)]


if __name__ == "__main__":
    run_command(main)
