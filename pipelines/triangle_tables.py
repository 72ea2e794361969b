"""Fill the tables of the Czech triangle, which is cut from Multi30K. Run again, it resumes.

Every row of Ren et al. (2018) trains for the same time from the run `start`.
"""

import argparse
from statistics import fmean
from typing import Any

from pipelines import phrase_based
from pipelines.datasets import multi30k
from pipelines.runs import (
    COST,
    UNTIL_THE_BUDGET_ENDS,
    Metrics,
    Runs,
    cost_cells,
    print_table,
    run_command,
    table_parser,
    test_cell,
)
from tfpivot import api
from tfpivot.corpus.contents import Direction, signature_name
from tfpivot.corpus.load import load_corpus
from tfpivot.scoring.metrics import score

DIRECTIONS: list[Direction] = [("en", "cs"), ("cs", "en"), ("fr", "cs"), ("cs", "fr")]
PAPER = {
    "control": "small_only",
    "teacher-student": "teacher_student",
    "back-translation": "back_translation",
    "ta-nmt": "ta_nmt",
    "ta-nmt-gi": "ta_nmt_gi",
}
# Sized for 2,000 pairs and a CPU.
SMALL_RNNSEARCH: dict[str, Any] = {
    "method": "triangle",
    "network": {"width": 96, "hidden": 128, "dropout": 0.3},
    "vocabulary": {"size": 1500},
}
FIRST_TRAINING = {"learning_rate": 0.006, "warmup_steps": 20}
# A new optimiser's first steps are large, and at the full rate would unsettle the start.
LATER_TRAINING = {"learning_rate": 0.003, "warmup_steps": 200, "validations": 6}
SMALL_CORPORA_SHARE = 0.6  # of the start; the rest trains the two teachers


class Tables:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments, self.runs = arguments, Runs(arguments)

    def data(self, **cut: Any) -> dict:
        folder = self.runs.data_folder("-".join(["czech", *(f"{k}-{v}" for k, v in cut.items())]))
        return multi30k.czech_triangle(self.arguments.source, folder, **cut)

    def config(self, **cut: Any) -> dict[str, Any]:
        directions, training = list(map(list, DIRECTIONS)), {"max_minutes": self.arguments.minutes}
        return {"directions": directions, "data": self.data(**cut), "training": training}

    def start(self) -> Metrics | None:
        """Four networks that have learned the small corpora, and two teachers of the rich pair."""
        shares = {"pretrain_share": SMALL_CORPORA_SHARE, "teacher_share": 1}
        sections = SMALL_RNNSEARCH | {
            "training": FIRST_TRAINING | {"max_minutes": self.arguments.start_minutes},
            "triangle": {"recipe": "teacher_student"} | shares,
        }
        return self.runs.metrics("start", lambda: self.config() | sections)

    def row(
        self, row: str, suffix: str = "", cut: dict | None = None, **options: str
    ) -> Metrics | None:
        def config() -> dict[str, Any]:
            config = self.config(**cut or {})
            if row == "recipe":
                return config
            config["training"] |= LATER_TRAINING | UNTIL_THE_BUDGET_ENDS
            config["training"]["init_from"] = str(self.runs.out.resolve() / "start")
            triangle = {"pretrain_share": 0, "teacher_share": 0, "e_step_batch": 0.5, **options}
            return config | SMALL_RNNSEARCH | {"triangle": {"recipe": PAPER[row]} | triangle}

        return self.runs.metrics(row + suffix, config)

    def phrase_based(self) -> Metrics | None:
        work = self.runs.out / "pbsmt"
        # Its toolkit needs an environment of its own, so it runs only when named.
        if "pbsmt" not in self.arguments.only and len(list(work.glob("*.json"))) < 4:
            return None
        config = api.Config.model_validate(self.config())
        scores = {
            signature_name(d): phrase_based.translate_test(config, d, work) for d in DIRECTIONS
        }
        return {"test": scores}

    def print_methods(self) -> None:
        rows = {"start": self.start(), "pbsmt": self.phrase_based()}
        _print("Methods", rows | {name: self.row(name) for name in (*PAPER, "recipe")})

        rows = {e: self.row("ta-nmt", f"-e-{e}", e_step=e) for e in ("none", "as_written")}
        _print("TA-NMT's E-step", rows | {"exact_kl": self.row("ta-nmt")})

        rows = {}
        for name in ("back-translation", "ta-nmt-gi", "recipe"):
            for share in (0.0, 0.3):
                cut = {"monolingual_share": share}
                rows[f"{name}, {share:.0%}"] = self.row(name, f"-mono-{share}", cut)
            rows[f"{name}, 100%"] = self.row(name)
        _print("The share of monolingual text", rows)

    def print_withheld(self) -> None:
        def config() -> dict[str, Any]:
            config = self.config(withhold_fr_cs=True)
            return config | {"directions": [*config["directions"], ["en", "fr"], ["fr", "en"]]}

        metrics, pivoted = self.runs.metrics("withheld", config), {}
        if metrics:
            corpus, _ = load_corpus(self.runs.config("withheld"))
            with api.open_translator(self.runs.out / "withheld") as translator:
                for source, target in (("fr", "cs"), ("cs", "fr")):
                    texts, references = zip(*corpus.test.pairs((source, target)), strict=True)
                    for leg in ((source, "en"), ("en", target)):
                        texts = tuple(found.text for found in translator.translate(texts, leg))
                    pivoted[signature_name((source, target))] = score(texts, references, target)
        rows = {"direct": metrics, "through English": metrics and {"test": pivoted}}
        _print("With fr–cs withheld", rows)


def _print(title: str, rows: dict[str, Metrics | None]) -> None:
    def mean(metrics: Metrics | None) -> str:
        scores = [metrics and metrics["test"].get(signature_name(d)) for d in DIRECTIONS]
        found = [one["bleu_lc_tok"] for one in scores if one]
        return f"{fmean(found):.1f}" if len(found) == len(DIRECTIONS) else ""

    cells = [
        [name, *(test_cell(m, d, "bleu_lc_tok") for d in DIRECTIONS), mean(m), *cost_cells(m)]
        for name, m in rows.items()
    ]
    header = ["", *map("→".join, DIRECTIONS), "mean BLEU", *COST]
    print_table(f"{title}: paper-style BLEU / chrF", header, cells)


def main() -> None:
    parser = table_parser(__doc__)
    parser.add_argument("--minutes", type=float, default=20, help="the budget of each row (20)")
    parser.add_argument("--start-minutes", type=float, default=40, help="that of the start (40)")
    tables = Tables(parser.parse_args())
    tables.print_methods()
    tables.print_withheld()


if __name__ == "__main__":
    run_command(main)
