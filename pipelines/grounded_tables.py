"""Fill the tables of the `grounded` method on Multi30K. Run again, it resumes."""

from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from scipy.stats import spearmanr

from pipelines.datasets import multi30k
from pipelines.runs import NOT_RUN, Metrics, Runs, print_table, run_command, table_parser

# name: (the language beside English, how the data differs)
VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "de": ("de", {}),
    "de-watched": ("de", {"parallel_dev": True}),  # val is shown, and chooses nothing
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

    def grounded(name: str, language: str, options: dict[str, Any]) -> dict[str, Any]:
        options = {"images": arguments.images} | options
        data = multi30k.captions(
            arguments.source, runs.data_folder(name), (language, "en"), **options
        )
        return {
            "method": "grounded",
            "directions": [[language, "en"], ["en", language]],
            "data": data,
        }

    def supervised() -> dict[str, Any]:
        data = multi30k.parallel(arguments.source, runs.data_folder("pairs"), ("en", "de"), None)
        return {"method": "supervised", "directions": [["en", "de"]], "data": data}

    results = {
        name: runs.metrics(name, partial(grounded, name, *VARIANTS[name])) for name in VARIANTS
    }
    results["de-supervised"] = runs.metrics("de-supervised", supervised)
    header = ["run", "minutes", "into English", "from English", "word by word, into / from"]
    rows = [[name, *_cells(metrics)] for name, metrics in results.items()]
    print_table("Paper-style BLEU (cased BLEU, chrF) on test_2016", header, rows)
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


def _cells(metrics: Metrics | None) -> list[str]:
    if not metrics:
        return ["", NOT_RUN, NOT_RUN, ""]
    cells = {
        name.startswith("en_"): f"{s['bleu_lc_tok']:.1f} ({s['bleu']:.1f}, {s['chrf']:.1f})"
        for name, s in metrics["test"].items()
    }
    words = " / ".join(f"{s['bleu_lc_tok']:.1f}" for s in metrics.get("word_by_word", {}).values())
    return [f"{metrics['minutes']:.0f}", cells.get(False, ""), cells.get(True, ""), words]


if __name__ == "__main__":
    run_command(main)
