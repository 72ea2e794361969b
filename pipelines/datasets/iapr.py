"""IAPR TC-12 (Grubinger et al. 2006): 20,000 photos described in English and German.

`source` is the unpacked benchmark: `annotations_complete_eng/` and `annotations_complete_ger/`.
"""

import logging
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from pipelines.datasets.captioned import (
    Described,
    Splits,
    disjoint_captions,
    language_pair,
    sampled_pairs,
)
from pipelines.datasets.sampling import cut, shuffled
from pipelines.datasets.writing import Data
from tfpivot.corpus.iapr import read_iapr_annotation
from tfpivot.errors import UserError

LANGUAGES = ("de", "en")
TRAIN_SIZE, VAL_SIZE, TEST_SIZE = 18_000, 1_000, 1_000

log = logging.getLogger(__name__)


def captions(
    source: Path,
    out: Path,
    languages: Sequence[str],
    images: Path | None,
    *,
    seed: int = 1,
    shuffle_pictures: bool = False,
    other_alphabet: str | None = None,
    true_pairs: int = 0,
    parallel_dev: bool = False,
) -> Data:
    """For each language 9,000 training and 500 validation captions; 1,000 test pairs."""
    pair = language_pair(languages, LANGUAGES)
    return disjoint_captions(
        _read(source, seed),
        out,
        pair,
        images,
        seed=seed,
        shuffle_pictures=shuffle_pictures,
        other_alphabet=other_alphabet,
        true_pairs=true_pairs,
        parallel_dev=parallel_dev,
    )


def parallel(
    source: Path, out: Path, languages: Sequence[str], size: int | None, seed: int = 1
) -> Data:
    """A sample of the 18,000 training pairs, or all of them."""
    pair = language_pair(languages, LANGUAGES)
    return sampled_pairs(_read(source, seed), out, pair, size, seed)


def _read(source: Path, seed: int) -> Splits:
    german, english = _descriptions(source, "ger"), _descriptions(source, "eng")
    rows = [
        Described(picture, {"de": german[picture], "en": english[picture]})
        for picture in sorted(german.keys() & english.keys())
    ]
    train_size = min(TRAIN_SIZE, max(2, len(rows) - VAL_SIZE - TEST_SIZE))
    test, val, train = cut(
        shuffled(rows, seed, "splits"),
        [TEST_SIZE, VAL_SIZE, train_size],
        f"pictures that {source} describes in both languages",
    )
    if train_size < TRAIN_SIZE:
        log.warning(
            "Only %d of %d training pictures have both descriptions.", train_size, TRAIN_SIZE
        )
    return Splits(train, val, test)


def _descriptions(source: Path, code: str) -> dict[str, str]:
    folder = source / f"annotations_complete_{code}"
    paths = sorted(folder.rglob(f"[!.]*.{code}"))
    if not paths:
        raise UserError(f"{folder}: no .{code} files. Name the unpacked IAPR TC-12 folder.")
    found = {}
    for path in paths:
        try:
            picture, text = read_iapr_annotation(path)
        except UserError as error:
            log.warning("Skipped %s", error)
            continue
        if picture and text:
            found[PurePosixPath(picture).name] = text
    return found
