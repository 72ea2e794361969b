"""Fill the `triangle` tables: Czech from Multi30K, and Tatoeba. Run again, it resumes."""

import argparse
from pathlib import Path
from statistics import fmean
from typing import Any, get_args

from pipelines import phrase_based
from pipelines.datasets import multi30k, tatoeba
from pipelines.runs import NOT_RUN, Runs, print_table, run_command, table_parser
from tfpivot import api
from tfpivot.config import TriangleConfig
from tfpivot.corpus.contents import Direction, signature_name
from tfpivot.corpus.load import load_corpus
from tfpivot.scoring.metrics import score

Scores = dict[str, dict[str, Any]]  # by signature

PAPER = {
    "control": "small_only",
    "teacher-student": "teacher_student",
    "back-translation": "back_translation",
    "ta-nmt": "ta_nmt",
    "ta-nmt-gi": "ta_nmt_gi",
}
# Sized for 2,000 pairs and a CPU.
SMALL_RNNSEARCH: dict[str, dict[str, Any]] = {
    "network": {"width": 96, "hidden": 128, "dropout": 0.3},
    "vocabulary": {"size": 1500},
    "training": {"batch_tokens": 700, "learning_rate": 0.006, "warmup_steps": 20},
}
LATER_LEARNING_RATE = 0.003


def rare_directions(rare: str) -> list[Direction]:
    return [("en", rare), (rare, "en"), ("fr", rare), (rare, "fr")]


class Tables:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments, self.runs = arguments, Runs(arguments)

    def config(self, rare: str, data: dict, **sections: dict) -> dict[str, Any]:
        training = {"max_minutes": self.arguments.minutes} | sections.pop("training", {})
        directions = [list(direction) for direction in rare_directions(rare)]
        base = {"method": "triangle", "directions": directions, "data": data, "training": training}
        return base | sections

    def czech_data(self, **cut: Any) -> dict:
        folder = self.runs.data_folder("-".join(["czech", *(f"{k}-{v}" for k, v in cut.items())]))
        return multi30k.czech_triangle(self.arguments.source, folder, **cut)

    def czech(self, name: str, cut: dict | None = None, **sections: dict) -> Scores | None:
        metrics = self.runs.metrics(
            name, lambda: self.config("cs", self.czech_data(**cut or {}), **sections)
        )
        return metrics and metrics["test"]

    def row(
        self, row: str, suffix: str = "", cut: dict | None = None, **options: str
    ) -> Scores | None:
        """The paper's rows all go on from the weights of `rnnsearch`."""
        if row == "default":
            return self.czech(row + suffix, cut, triangle=options)
        start = self.runs.out.resolve() / "rnnsearch"
        training = SMALL_RNNSEARCH["training"] | {
            "init_from": str(start),
            "learning_rate": LATER_LEARNING_RATE,
            "patience": 1000,  # every row trains equally long
        }
        triangle = {"recipe": PAPER[row], "pretrain_share": 0, **options}
        sections = SMALL_RNNSEARCH | {"training": training, "triangle": triangle}
        return self.czech(row + suffix, cut, **sections)

    def phrase_based(self) -> Scores | None:
        work = self.runs.out / "pbsmt"
        # Its toolkit needs an environment of its own, so it runs only when named.
        if "pbsmt" not in self.arguments.only and len(list(work.glob("*.json"))) < 4:
            return None
        config = api.Config.model_validate(self.config("cs", self.czech_data()))
        return {
            signature_name(d): phrase_based.translate_test(config, d, work)
            for d in config.directions
        }

    def print_czech(self) -> None:
        alone = self.czech("rnnsearch", None, **SMALL_RNNSEARCH, triangle={"recipe": "small_only"})
        rows = {"rnnsearch": alone, "pbsmt": self.phrase_based()}
        rows |= {name: self.row(name) for name in (*PAPER, "default")}
        _print("Czech: paper-style BLEU", "cs", rows)

        rows = {}
        for name in ("ta-nmt", "default"):
            options = {"recipe": PAPER.get(name, "shared")}
            usual = api.Config.model_validate(self.config("cs", {}, triangle=options)).triangle
            for e_step in get_args(TriangleConfig.model_fields["e_step"].annotation):
                suffix = "" if e_step == usual.e_step else f"-e-{e_step}"
                rows[f"{name}, E-step {e_step}"] = self.row(name, suffix, e_step=e_step)
        _print("Czech: the E-step", "cs", rows)

        rows = {}
        for name in ("back-translation", "ta-nmt-gi", "default"):
            for share in (0.0, 0.3):
                cut = {"monolingual_share": share}
                rows[f"{name}, {share:.0%}"] = self.row(name, f"-mono-{share}", cut)
            rows[f"{name}, 100%"] = self.row(name)
        _print("Czech: the share of monolingual text", "cs", rows)

    def print_withheld(self) -> None:
        def config() -> dict[str, Any]:
            config = self.config("cs", self.czech_data(withhold_fr_cs=True))
            return config | {"directions": [*config["directions"], ["en", "fr"], ["fr", "en"]]}

        metrics, pivoted = self.runs.metrics("withheld", config), None
        if metrics:
            run, pivoted = self.runs.out / "withheld", {}
            corpus, _ = load_corpus(api.load_config(run / "config.yaml"))
            with api.open_translator(run) as translator:
                for source, target in (("fr", "cs"), ("cs", "fr")):
                    texts, references = zip(*corpus.test.pairs((source, target)), strict=True)
                    for leg in ((source, "en"), ("en", target)):
                        texts = tuple(found.text for found in translator.translate(texts, leg))
                    pivoted[signature_name((source, target))] = score(texts, references, target)
        rows = {"direct": metrics and metrics["test"], "through English": pivoted}
        _print("Czech with fr–cs withheld", "cs", rows)

    def print_tatoeba(self, rare: str) -> None:
        source, folder = self.arguments.tatoeba, self.runs.data_folder(rare)
        default = self.runs.metrics(
            rare, lambda: self.config(rare, tatoeba.triangle(source, folder, rare))
        )

        def supervised() -> dict[str, Any]:
            config = self.config(rare, tatoeba.parallel(source, folder, rare))
            return config | {"method": "supervised", "directions": config["directions"][:2]}

        alone = self.runs.metrics(f"{rare}-supervised", supervised)
        rows = {"supervised": alone and alone["test"], "default": default and default["test"]}
        _print(f"Tatoeba {rare}: chrF", rare, rows, "chrf")


def _print(
    title: str, rare: str, rows: dict[str, Scores | None], metric: str = "bleu_lc_tok"
) -> None:
    def cells(scores: Scores | None) -> list[str]:
        if not scores:
            return ["", "", "", "", NOT_RUN]
        values: list[Any] = [
            scores.get(signature_name(d), {}).get(metric) for d in rare_directions(rare)
        ]
        mean = "" if None in values else f"{fmean(values):.1f}"
        return [*("" if value is None else f"{value:.1f}" for value in values), mean]

    header = ["", *(f"{a}→{b}" for a, b in rare_directions(rare)), "mean"]
    print_table(title, header, [[name, *cells(scores)] for name, scores in rows.items()])


def main() -> None:
    parser = table_parser(__doc__)
    parser.add_argument("--tatoeba", type=Path, help="a Tatoeba folder, for Kabyle and Hebrew")
    parser.add_argument("--minutes", type=float, default=55, help="the budget of each run")
    tables = Tables(parser.parse_args())
    tables.print_czech()
    tables.print_withheld()
    if tables.arguments.tatoeba:
        for rare in ("kab", "he"):
            tables.print_tatoeba(rare)


if __name__ == "__main__":
    run_command(main)
