"""Fill tables 2, 3 and 4 of Nakayama and Nishida (2017). Run again, it resumes."""

import argparse
from pathlib import Path
from typing import Any

from pipelines.datasets import iapr, multi30k
from pipelines.runs import NOT_RUN, Metrics, Runs, print_table, run_command, table_parser

VARIANTS = [
    ("two_way", "two_step", "image"),
    ("two_way", "end_to_end", "image"),
    *(
        ("three_way", schedule, inputs)
        for schedule in ("two_step", "end_to_end")
        for inputs in ("image", "description", "both")
    ),
]
BEST = VARIANTS[-1]
NEIGHBOUR_ROWS = [
    ("random", BEST, "random"),
    ("TF-IDF + CNN", BEST, "tfidf_cnn"),
    ("two-way", VARIANTS[0], "image"),
    ("three-way (image)", ("three_way", "two_step", "both"), "image"),
    ("three-way (description)", ("three_way", "two_step", "both"), "description"),
    ("three-way with decoder (image)", BEST, "image"),
    ("three-way with decoder (description)", BEST, "description"),
]
DIRECTIONS = [("de", "en"), ("en", "de")]


class Tables:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments, self.runs = arguments, Runs(arguments)
        self.dataset: Any = {"multi30k": multi30k, "iapr": iapr}[arguments.dataset]

    def config(self, method: str, direction: tuple[str, str], data: dict, phases: int) -> dict:
        steps = self.arguments.steps
        return {
            "method": method,
            "directions": [list(direction)],
            "data": data,
            "preset": self.arguments.preset,
            "vocabulary": {"kind": "words", "size": 250_000},  # every word seen five times
            "network": {"kind": "lstm"},
            "decoding": {"length_penalty": 1.0},  # the same in every row
            "training": {"max_steps": steps * phases, "validations": 6} if steps else {},
        }

    def pivot(
        self, direction: tuple[str, str], variant: tuple[str, ...], shuffled: bool = False
    ) -> Metrics | None:
        def config() -> dict:
            folder = self.runs.data_folder("shuffled" if shuffled else "captions")
            source, images = self.arguments.source, self.arguments.images
            data = self.dataset.captions(
                source, folder, direction, images, shuffle_pictures=shuffled
            )
            options = dict(zip(("topology", "schedule", "decoder_inputs"), variant, strict=True))
            phases = 2 if "two_step" in variant else 1
            return self.config("image_pivot", direction, data, phases) | {"image_pivot": options}

        return self.runs.metrics("-".join([*direction, *variant] + ["shuffled"] * shuffled), config)

    def supervised(self, direction: tuple[str, str], size: int) -> Metrics | None:
        def config() -> dict:
            folder = self.runs.data_folder(f"pairs-{size}")
            data = self.dataset.parallel(self.arguments.source, folder, direction, size)
            return self.config("supervised", direction, data, 1)

        return self.runs.metrics("-".join([*direction, "supervised", str(size)]), config)

    def print(self) -> None:
        header = ["", *(f"{a}→{b}" for a, b in DIRECTIONS)]
        rows = [[", ".join(v), *(_test(self.pivot(d, v)) for d in DIRECTIONS)] for v in VARIANTS]
        rows.append(
            [
                "the last row, photos shuffled",
                *(_test(self.pivot(d, BEST, True)) for d in DIRECTIONS),
            ]
        )
        print_table("Table 4: translation, BLEU (BLEU+1)", header, rows)
        rows = [
            [title, *(_neighbour(self.pivot(d, variant), key) for d in DIRECTIONS)]
            for title, variant, key in NEIGHBOUR_ROWS
        ]
        print_table("Table 3: nearest neighbours", header, rows)
        sizes = (14_500 if self.dataset is multi30k else 9000, 3000, 2000, 1000)
        rows = [
            [f"{n:,} pairs", *(_test(self.supervised(d, n)) for d in DIRECTIONS)] for n in sizes
        ]
        print_table("Table 2: supervised", header, rows)


def _cell(scores: dict[str, float]) -> str:
    return f"{scores['bleu_lc_tok']:.1f} ({scores['bleu_plus1']:.1f})"


def _test(metrics: Metrics | None) -> str:
    return _cell(*metrics["test"].values()) if metrics else NOT_RUN


def _neighbour(metrics: Metrics | None, key: str) -> str:
    return _cell(*(s[key] for s in metrics["nearest_neighbour"].values())) if metrics else NOT_RUN


def main() -> None:
    parser = table_parser(__doc__)
    parser.add_argument("--dataset", choices=["multi30k", "iapr"], default="multi30k")
    parser.add_argument("--images", type=Path, required=True, help="a features .npz, or the photos")
    parser.add_argument("--preset", choices=["cpu", "gpu", "paper"], default="cpu")
    parser.add_argument("--steps", type=int, help="steps per run, and per step of a two-step run")
    Tables(parser.parse_args()).print()


if __name__ == "__main__":
    run_command(main)
