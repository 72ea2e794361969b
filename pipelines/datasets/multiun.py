"""MultiUN (Eisele and Chen 2010), with Arabic or Spanish standing in for a rare language.

`source` holds the corpus as OPUS publishes it: `MultiUN.en-fr.en`, `MultiUN.ar-en.ar` and so on.
"""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from pipelines.datasets.reading import find_aligned, lines
from pipelines.datasets.sampling import streamed_sample
from pipelines.datasets.triangles import (
    PAPER_HELD_OUT,
    RICH,
    check_rare,
    of_paper_length,
    pairs_of_paper_length,
    split_triangle,
)
from pipelines.datasets.writing import Data
from tfpivot.corpus.contents import Pair
from tfpivot.errors import UserError


def triangle(
    source: Path,
    out: Path,
    language: str,
    *,
    rich_size: int = 1_000_000,
    small_size: int = 100_000,
    monolingual_size: int = 1_000_000,
    monolingual_share: float = 1.0,
    held_out: int = PAPER_HELD_OUT,
    seed: int = 1,
) -> Data:
    """Samples of at most these sizes; no sentence of `language` is in two of them."""
    check_rare(language)
    rich_files = find_aligned(source, "MultiUN", *RICH)
    small_files = {rich: find_aligned(source, "MultiUN", rich, language) for rich in RICH}

    en_fr = streamed_sample(_pairs(*rich_files), rich_size, seed, "en-fr")
    used: set[str] = set()
    small = {}
    for rich, files in small_files.items():
        fresh = (pair for pair in _pairs(*files) if pair[1] not in used)
        small[rich] = streamed_sample(fresh, small_size + 2 * held_out, seed, rich)
        used.update(rare for _, rare in small[rich])
    unused = (line for line in lines(small_files["en"][1]) if line not in used)
    alone = streamed_sample(filter(of_paper_length, unused), monolingual_size, seed, language)
    return split_triangle(
        out,
        language,
        en_fr,
        small,
        alone,
        held_out={"dev": held_out, "test": held_out},
        monolingual_share=monolingual_share,
        seed=seed,
    )


def _pairs(first: Path, second: Path) -> Iterator[Pair]:
    """Streamed, because each corpus has some ten million lines."""

    def aligned() -> Iterator[Pair]:
        for left, right in zip_longest(lines(first), lines(second)):
            if left is None or right is None:
                counts = [sum(1 for _ in lines(path)) for path in (first, second)]
                raise UserError(
                    f"{first} has {counts[0]:,} lines but {second} has {counts[1]:,}. "
                    "Get a fresh copy of both."
                )
            yield left, right

    return pairs_of_paper_length(aligned())
