"""Train on Cherokee, Wixarika and Bambara, and print test scores beside the published ones.

Each config has only `directions` and `data`. Run again, it resumes.
"""

import argparse
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import regex

from pipelines.datasets import low_resource, tatoeba
from pipelines.datasets.reading import lines
from pipelines.datasets.writing import Data, write_rows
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
from tfpivot import api
from tfpivot.corpus.contents import Direction, Pair, signature_name

# BLEU / chrF on the same test sets, of systems with no pretrained text model.
PUBLISHED: dict[Direction, str] = {
    ("chr", "en"): "15.8 BLEU (Zhang et al. 2020)",
    ("en", "chr"): "12.7 BLEU (Zhang et al. 2020)",
    ("es", "hch"): "9.1 / 25.4 from ten languages, 9.6 / 30.4 with es–en too (Helsinki 2021)",
    ("fr", "bam"): "6.1 / 27.4, with more text (Adelani et al. 2022)",
    ("bam", "fr"): "4.4 / 26.5, with more text (Adelani et al. 2022)",
}
KABYLE: Direction = ("en", "kab")
FEWEST_WORDS = 5  # a shorter sentence is one word away from some other by chance


class Tables:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments, self.runs = arguments, Runs(arguments)

    def benchmark(self, language: str, rich_pair: bool) -> dict[str, Any]:
        folder = self.runs.data_folder("benchmarks")
        data = low_resource.benchmark(self.arguments.source, folder, language)
        if rich_pair:
            data["parallel"].append(self.kabyle_data()["parallel"][0])
        return {"directions": both_ways(low_resource.PAIRS[language]), "data": data}

    def kabyle_data(self) -> Data:
        return tatoeba.triangle(self.arguments.tatoeba, self.runs.data_folder("kab"), "kab")

    def kabyle(self, french: bool) -> dict[str, Any]:
        data = self.kabyle_data()
        for key in ("dev", "test") if french else ("parallel", "dev", "test"):
            data[key] = [entry for entry in data[key] if "fr" not in entry["languages"]]
        return {"directions": both_ways(KABYLE), "data": data}

    def print_benchmarks(self) -> None:
        rows = []
        for language, pair in low_resource.PAIRS.items():
            runs = {language: False}
            if self.arguments.tatoeba and set(pair) & {"en", "fr"}:
                runs[f"{language}-with-en-fr"] = True
            for name, rich_pair in runs.items():
                metrics = self.runs.metrics(name, partial(self.benchmark, language, rich_pair))
                for way in (pair, pair[::-1]):
                    cells = [test_cell(metrics, way), PUBLISHED.get(way, ""), *cost_cells(metrics)]
                    rows.append([name, "→".join(way), *cells])
        print_table("Test BLEU / chrF", ["run", "", "ours", "published", *COST], rows)

    def print_kabyle(self) -> None:
        ways, rows = (KABYLE, KABYLE[::-1]), []
        novel = without_near_copies(self.kabyle(french=True)["data"], KABYLE)
        for name, french in (("kab", True), ("kab-without-french", False)):
            metrics = self.runs.metrics(name, partial(self.kabyle, french))
            cells = [test_cell(metrics, way) for way in ways]
            mean = _mean_chrf(metrics["test"][signature_name(w)] for w in ways) if metrics else ""
            rows.append([name, "all", *cells, mean, *cost_cells(metrics)])
            if metrics and novel:
                scores = [self.evaluate(name, way, novel) for way in ways]
                cells = [*map(score_cell, scores), _mean_chrf(scores), *cost_cells(None)]
                rows.append([name, f"the {len(novel)} with no near copy", *cells])
        header = ["run", "test sentences", *map("→".join, ways), "mean chrF", *COST]
        print_table("Kabyle at equal budgets: BLEU / chrF", header, rows)

    def evaluate(self, name: str, direction: Direction, pairs: list[Pair]) -> Metrics:
        path = self.runs.data_folder("kab") / f"novel.{'-'.join(direction)}.tsv"
        write_rows(path, pairs if direction == KABYLE else (pair[::-1] for pair in pairs))
        return api.evaluate(self.runs.out / name, direction, [path])


def without_near_copies(data: Data, languages: Direction) -> list[Pair]:
    """The longer test pairs with neither side within one word of a training sentence.

    Text counts if it is in the rare language, the second, or is paired with it.
    """
    known: dict[str, set[str]] = {language: set() for language in languages}
    for entry in data["parallel"] + data.get("monolingual", []):
        columns = entry.get("languages") or [entry["language"]]
        for row in _rows(entry) if languages[1] in columns else ():
            for language, text in zip(columns, row, strict=False):
                if language in known:
                    known[language] |= _less_one_word(text)
    (test,) = (entry for entry in data["test"] if tuple(entry["languages"]) == languages)
    return [
        (row[0], row[1])
        for row in _rows(test)
        if len(_words(row[0])) >= FEWEST_WORDS
        and all(known[code].isdisjoint(_less_one_word(row[n])) for n, code in enumerate(languages))
    ]


def _rows(entry: dict[str, Any]) -> Iterator[list[str]]:
    return (line.split("\t") for line in lines(Path(entry["path"])) if line)


def _words(text: str) -> list[str]:
    return regex.findall(r"\w+", text.casefold())


def _less_one_word(text: str) -> set[str]:
    """Two sentences share one of these if a word was added, dropped, replaced or moved."""
    words = _words(text)
    return {" ".join(words[:n] + words[n + 1 :]) for n in range(len(words) + 1)}


def _mean_chrf(scores: Iterable[Metrics]) -> str:
    return f"{fmean(one['chrf'] for one in scores):.1f}"


def main() -> None:
    parser = table_parser(__doc__, "a folder with en-chr, es-hch and fr-bam (default: download)")
    parser.add_argument(
        "--tatoeba", type=Path, help="a Tatoeba folder: adds Kabyle, and runs with English-French"
    )
    tables = Tables(parser.parse_args())
    tables.print_benchmarks()
    if tables.arguments.tatoeba:
        tables.print_kabyle()


if __name__ == "__main__":
    run_command(main)
