"""Experiments cut from a data set in which every picture is described in every language."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from pipelines.datasets.sampling import cut, shuffled
from pipelines.datasets.writing import Data, Entry, captions_entry, pairs_entry
from tfpivot.corpus.image_features import picture_names
from tfpivot.errors import UserError

# From а to џ: each has one capital, and Unicode normalisation changes none.
_CYRILLIC = [chr(code) for code in range(0x430, 0x460)]


class Described(NamedTuple):
    picture: str  # its file name, with no folder
    text: dict[str, str]  # by language


@dataclass
class Splits:
    train: list[Described]
    val: list[Described]
    test: list[Described]


def language_pair(languages: Sequence[str], offered: Sequence[str]) -> list[str]:
    """Sorted, so that the order in which they were given changes nothing."""
    if len(languages) != 2 or len(set(languages) & set(offered)) != 2:
        raise UserError(
            f"Name two different languages of {', '.join(offered)}, not {', '.join(languages)}."
        )
    return sorted(languages)


def pairs_of(out: Path, split: str, languages: Sequence[str], rows: list[Described]) -> Entry:
    pairs = ([row.text[language] for language in languages] for row in rows)
    return pairs_entry(out, split, languages, pairs)


def disjoint_captions(
    splits: Splits,
    out: Path,
    languages: list[str],
    images: Path | None,
    *,
    seed: int,
    shuffle_pictures: bool,
    other_alphabet: str | None,
    true_pairs: int,
    parallel_dev: bool,
) -> Data:
    if shuffle_pictures and images is None:
        raise UserError("There are no pictures to shuffle. Name the images too.")
    if other_alphabet is not None:
        if other_alphabet not in languages:
            raise UserError(f"The other alphabet must be for {' or '.join(languages)}.")
        splits = _in_cyrillic(splits, other_alphabet)
    [known] = cut(shuffled(splits.train, seed, "true pairs"), [true_pairs], "training pairs")
    available = _by_file_name(images, splits.train) if images else {}

    def halves(split: str, rows: list[Described]) -> list[Entry]:
        entries = []
        parts = cut(shuffled(rows, seed, f"{split} halves"), [len(rows) // 2] * 2, "captions")
        for language, half in zip(languages, parts, strict=True):
            present = [row.picture for row in half if row.picture in available]
            shown = shuffled(present, seed, f"{language} pictures") if shuffle_pictures else present
            names = {own: available[other] for own, other in zip(present, shown, strict=True)}
            captions = ((names.get(row.picture, row.picture), row.text[language]) for row in half)
            entries.append(captions_entry(out, split, language, captions))
        return entries

    data: Data = {"captions": halves("train", splits.train)}
    if images:
        data["images"] = str(images.resolve())
    if known:
        data["parallel"] = [pairs_of(out, "train", languages, known)]
    if parallel_dev:
        data["dev"] = [pairs_of(out, "dev", languages, splits.val)]
    else:
        data["dev_captions"] = halves("dev", splits.val)
    data["test"] = [pairs_of(out, "test", languages, splits.test)]
    return data


def sampled_pairs(
    splits: Splits, out: Path, languages: list[str], size: int | None, seed: int
) -> Data:
    rows = shuffled(splits.train, seed, "true pairs")
    [sample] = cut(rows, [len(rows) if size is None else size], "training pairs")
    return {
        "parallel": [pairs_of(out, "train", languages, sample)],
        "dev": [pairs_of(out, "dev", languages, splits.val)],
        "test": [pairs_of(out, "test", languages, splits.test)],
    }


def _by_file_name(images: Path, rows: list[Described]) -> dict[str, str]:
    available = {PurePosixPath(name).name: name for name in picture_names(images)}
    if not any(row.picture in available for row in rows):
        raise UserError(f"{images}: holds none of this data set's pictures, such as {rows[0][0]}.")
    return available


def _in_cyrillic(splits: Splits, language: str) -> Splits:
    parts = (splits.train, splits.val, splits.test)
    characters = set("".join(row.text[language] for rows in parts for row in rows))
    letters = sorted({character.lower() for character in characters if character.isalpha()})
    if len(letters) > len(_CYRILLIC):
        raise UserError(
            f"{language} has {len(letters)} letters; only {len(_CYRILLIC)} can be mapped."
        )
    small = dict(zip(letters, _CYRILLIC, strict=False))
    table = {
        ord(letter): small[letter.lower()].upper() if letter.isupper() else small[letter.lower()]
        for letter in characters
        if letter.isalpha()
    }

    def mapped(row: Described) -> Described:
        return Described(row.picture, row.text | {language: row.text[language].translate(table)})

    return Splits(*([mapped(row) for row in rows] for rows in parts))
