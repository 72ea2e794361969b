"""IWSLT 2012 TED talks (Cettolo et al. 2012), with Hebrew or Romanian as the rare language.

`source` holds the unpacked WIT3 archives: `train.tags.en-fr.en`, `train.tags.en-he.he` and so on.
Ren et al. also add WMT 2014 en-fr and Europarl en-ro; list those under `parallel` to do the same.
"""

from pathlib import Path

from pipelines.datasets.reading import find_aligned, lines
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
from tfpivot.corpus.load import read_pairs


def triangle(
    source: Path,
    out: Path,
    language: str,
    *,
    monolingual: Path | None = None,
    monolingual_share: float = 1.0,
    held_out: int = PAPER_HELD_OUT,
    seed: int = 1,
) -> Data:
    """All the talks. `monolingual` is a file of further sentences in `language`."""
    check_rare(language)
    return split_triangle(
        out,
        language,
        _pairs(source, *RICH),
        {rich: _pairs(source, rich, language) for rich in RICH},
        list(filter(of_paper_length, lines(monolingual))) if monolingual else [],
        held_out={"dev": held_out, "test": held_out},
        monolingual_share=monolingual_share,
        seed=seed,
    )


def _pairs(source: Path, first: str, second: str) -> list[Pair]:
    files = find_aligned(source, "train.tags", first, second)
    return list(pairs_of_paper_length(read_pairs(files, (first, second))))
