"""Fill the tables of independent captions in Chinese, Turkish and German. Run again, it resumes."""

import argparse
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from pipelines.datasets import independent_captions
from pipelines.runs import (
    COST,
    NOT_RUN,
    UNTIL_THE_BUDGET_ENDS,
    Metrics,
    Runs,
    both_ways,
    cost_cells,
    print_table,
    run_command,
    table_parser,
    test_cell,
)
from tfpivot import api
from tfpivot.corpus.contents import Direction, signature_name
from tfpivot.corpus.load import read_pairs

LANGUAGES = ("zh", "tr", "de")
PHOTOS = (250, 500, 1000, 2000)
IMAGE_PIVOT_PAPER = {("de", "en"): "8.4", ("en", "de"): "8.0"}

_COLOUR = re.compile(
    r"\b(black|white|red|green|yellow|blue|brown|orange|pink|purple|grey|gold|silver|tan|beige)\b"
)


class Tables:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments, self.runs = arguments, Runs(arguments)

    def config(self, language: str, photos: int | None = None) -> dict[str, Any]:
        folder = self.runs.data_folder(f"{language}-{photos}-photos")
        data = independent_captions.captions(
            self.arguments.source, folder, language, self.arguments.images, photos=photos
        )
        return {"directions": both_ways((language, "en")), "data": data}

    def recipe(self, language: str, photos: int | None = None) -> Metrics | None:
        name = f"{language}-{photos}-photos" if photos else language
        return self.runs.metrics(name, partial(self.config, language, photos))

    def control(self, language: str) -> Metrics | None:
        """The same text, network and number of steps, with no pictures."""
        if not (pictured := self.recipe(language)):
            return None

        def config() -> dict[str, Any]:
            config, used = self.config(language), self.runs.config(language)
            del config["data"]["images"]
            sizes = used.model_dump(mode="json", include={"vocabulary", "network", "training"})
            return config | sizes | {"training": sizes["training"] | UNTIL_THE_BUDGET_ENDS}

        budget = [f"training.max_steps={pictured['steps']}", "training.max_minutes=null"]
        return self.runs.metrics(f"{language}-no-pictures", config, budget)

    def invented_colours(self, name: str, language: str) -> str:
        direction = (language, "en")
        dev = independent_captions.file_of(self.arguments.source, language, "dev")
        sources, references = zip(*read_pairs([dev], direction), strict=True)
        with api.open_translator(self.runs.out / name) as translator:
            translations = [found.text for found in translator.translate(sources, direction)]
        return f"{share_with_invented_colour(translations, references):.0%}"

    def print_languages(self) -> None:
        rows = []
        for language in self.arguments.languages:
            results = {language: self.recipe(language)}
            results[f"{language}-no-pictures"] = self.control(language)
            for name, metrics in results.items():
                colours = self.invented_colours(name, language) if metrics else ""
                rows.append([name, *_scores(metrics, language), colours, *cost_cells(metrics)])
        header = ["run", "into English", "from English", "invented colour, on dev", *COST]
        print_table("Test BLEU / chrF", header, rows)

    def print_photos(self) -> None:
        rows = []
        for language in self.arguments.languages:
            for photos in (*self.arguments.photos, None):
                metrics, count = self.recipe(language, photos), f"{photos:,}" if photos else "all"
                rows.append([language, count, *_scores(metrics, language), *cost_cells(metrics)])
        header = ["", "captioned photos a side", "into English", "from English", *COST]
        print_table("How much to collect: test BLEU / chrF", header, rows)

    def print_image_pivot(self) -> None:
        def config(direction: Direction) -> dict[str, Any]:
            return self.config("de") | {"method": "image_pivot", "directions": [list(direction)]}

        rows = []
        for way, published in IMAGE_PIVOT_PAPER.items():
            metrics = self.runs.metrics(f"image-pivot-{'-'.join(way)}", partial(config, way))
            ours = f"{metrics['test'][signature_name(way)]['bleu_lc_tok']:.1f}" if metrics else ""
            cells = [test_cell(metrics, way), ours or NOT_RUN, published, *cost_cells(metrics)]
            rows.append(["→".join(way), *cells])
        header = ["", "BLEU / chrF", "paper-style BLEU", "the paper's", *COST]
        print_table("`image_pivot` on the German captions", header, rows)


def share_with_invented_colour(translations: Sequence[str], references: Sequence[str]) -> float:
    """The share of English translations that name a colour which their reference does not."""

    def colours(text: str) -> set[str]:
        return set(_COLOUR.findall(text.lower().replace("gray", "grey")))

    pairs = zip(translations, references, strict=True)
    return fmean(bool(colours(ours) - colours(theirs)) for ours, theirs in pairs)


def _scores(metrics: Metrics | None, language: str) -> list[str]:
    return [test_cell(metrics, (language, "en")), test_cell(metrics, ("en", language))]


def main() -> None:
    parser = table_parser(__doc__, "a folder with zh-en, tr-en and de-en", source_required=True)
    parser.add_argument("--images", type=Path, required=True, help="a features .npz, or the photos")
    parser.add_argument("--languages", nargs="+", default=LANGUAGES, metavar="CODE")
    parser.add_argument(
        "--photos", nargs="*", type=int, default=PHOTOS, metavar="N", help="smaller collections"
    )
    tables = Tables(parser.parse_args())
    tables.print_languages()
    tables.print_photos()
    if "de" in tables.arguments.languages:
        tables.print_image_pivot()


if __name__ == "__main__":
    run_command(main)
