"""Tatoeba (the contributors of tatoeba.org, CC BY 2.0 FR): real triangles round English-French.

`source` holds either the unpacked public export, `sentences.csv` and `links.csv`, or ready splits:
`en-fr.train.tsv`, `{en,fr}-LANGUAGE.{train,dev,test}.tsv` and optionally `LANGUAGE.mono.txt`.
"""

from collections.abc import Iterator
from pathlib import Path

from pipelines.datasets.reading import lines
from pipelines.datasets.sampling import share_of, shuffled
from pipelines.datasets.triangles import RICH, check_rare, split_triangle
from pipelines.datasets.writing import Data, Entry, monolingual_entry
from tfpivot.corpus.contents import Pair
from tfpivot.errors import UserError

HELD_OUT = {"dev": 300, "test": 500}

_EXPORT_CODES = {"en": "eng", "fr": "fra", "he": "heb"}  # other languages go by the export's code


def triangle(
    source: Path, out: Path, language: str, *, monolingual_share: float = 1.0, seed: int = 1
) -> Data:
    """English-French, the two small corpora of `language`, and its untranslated sentences."""
    folder = _splits(source, out, language, seed)
    small = [(rich, language) for rich in RICH]
    data: Data = {
        "parallel": [_entry(folder, "train", pair) for pair in (RICH, *small)],
        "dev": [_entry(folder, "dev", pair) for pair in small],
        "test": [_entry(folder, "test", pair) for pair in small],
    }
    path = folder / f"{language}.mono.txt"
    sentences = shuffled(lines(path), seed, "share") if path.is_file() else []
    if alone := share_of(sentences, monolingual_share):
        # In a folder of its own, so that `out` may be `source`.
        data["monolingual"] = [monolingual_entry(out / "sample", language, alone)]
    return data


def parallel(source: Path, out: Path, language: str, *, seed: int = 1) -> Data:
    """The triangle's English corpus alone, with the same dev and test sets."""
    folder = _splits(source, out, language, seed)
    splits = {"parallel": "train", "dev": "dev", "test": "test"}
    return {key: [_entry(folder, split, ("en", language))] for key, split in splits.items()}


def _entry(folder: Path, split: str, languages: tuple[str, str]) -> Entry:
    path = folder / f"{'-'.join(languages)}.{split}.tsv"
    if not path.is_file():
        raise UserError(
            f"{path}: no such file. Name a folder of ready splits, or one that holds "
            "sentences.csv and links.csv from tatoeba.org/downloads."
        )
    return {"languages": list(languages), "path": str(path.resolve())}


def _splits(source: Path, out: Path, language: str, seed: int) -> Path:
    check_rare(language)
    if not (source / "sentences.csv").is_file():
        return source
    texts = _sentences(source / "sentences.csv", (*RICH, language))
    linked: dict[tuple[str, str], list[Pair]] = {RICH: []} | {(rich, language): [] for rich in RICH}
    for first, second in _records(source / "links.csv", 2):  # each link is listed both ways
        for (left, right), pairs in linked.items():
            if first in texts[left] and second in texts[right]:
                pairs.append((texts[left][first], texts[right][second]))
    small = {rich: linked[rich, language] for rich in RICH}
    translated = {rare for pairs in small.values() for _, rare in pairs}
    alone = [sentence for sentence in texts[language].values() if sentence not in translated]
    folder = out / f"{language}-splits"
    split_triangle(
        folder,
        language,
        linked[RICH],
        small,
        alone,
        held_out=HELD_OUT,
        monolingual_share=1.0,
        seed=seed,
    )
    return folder


def _sentences(path: Path, languages: tuple[str, ...]) -> dict[str, dict[str, str]]:
    """Each language's sentences by their number."""
    wanted = {_EXPORT_CODES.get(language, language): language for language in languages}
    texts: dict[str, dict[str, str]] = {language: {} for language in languages}
    for number, code, text in _records(path, 3):
        if code in wanted:
            texts[wanted[code]][number] = text
    for code, language in wanted.items():
        if not texts[language]:
            raise UserError(
                f"{path}: no sentence in {code!r}. Give the export's three-letter code."
            )
    return texts


def _records(path: Path, width: int) -> Iterator[list[str]]:
    for number, line in enumerate(lines(path), 1):
        cells = line.split("\t", width - 1)
        if len(cells) != width:
            raise UserError(f"{path}:{number}: expected {width} tab-separated cells. Unpack again.")
        yield cells
