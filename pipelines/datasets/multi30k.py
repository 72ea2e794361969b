"""Multi30K, task 1 (Elliott, Frank, Sima'an and Specia 2016), for non-commercial research.

`source` is a copy of github.com/multi30k/dataset, or None to download the files that are needed.
"""

from collections.abc import Sequence
from pathlib import Path

from pipelines.datasets.captioned import (
    Described,
    Splits,
    disjoint_captions,
    language_pair,
    pairs_of,
    sampled_pairs,
)
from pipelines.datasets.reading import download, lines
from pipelines.datasets.sampling import cut, share_of, shuffled
from pipelines.datasets.writing import Data, monolingual_entry
from tfpivot.errors import UserError

HOME = "https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d"
LANGUAGES = ("cs", "de", "en", "fr")
TRIANGLE_SIZES = (17_000, 2_000, 2_000, 8_000)  # en-fr, en-cs, fr-cs, Czech alone


def captions(
    source: Path | None,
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
    """Disjoint halves of 14,500 captions, one for each language; val is halved likewise."""
    pair = language_pair(languages, LANGUAGES)
    return disjoint_captions(
        _read(source, out, pair),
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
    source: Path | None, out: Path, languages: Sequence[str], size: int | None, seed: int = 1
) -> Data:
    """A sample of the 29,000 training pairs, or all of them."""
    pair = language_pair(languages, LANGUAGES)
    return sampled_pairs(_read(source, out, pair), out, pair, size, seed)


def czech_triangle(
    source: Path | None,
    out: Path,
    *,
    monolingual_share: float = 1.0,
    withhold_fr_cs: bool = False,
    seed: int = 1,
) -> Data:
    """Czech as a rare language beside English and French; no two parts share a picture."""
    splits = _read(source, out, ["cs", "en", "fr"])
    order = shuffled(splits.train, seed, "triangle")
    en_fr, en_cs, fr_cs, czech = cut(order, TRIANGLE_SIZES, "training captions")
    czech = share_of(czech, monolingual_share)
    small = {("en", "cs"): en_cs} | ({} if withhold_fr_cs else {("fr", "cs"): fr_cs})
    corpora = {("en", "fr"): en_fr} | small
    data: Data = {
        "parallel": [pairs_of(out, "train", pair, rows) for pair, rows in corpora.items()],
        "dev": [pairs_of(out, "dev", pair, splits.val) for pair in small],
        "test": [pairs_of(out, "test", (rich, "cs"), splits.test) for rich in ("en", "fr")],
    }
    if czech:
        data["monolingual"] = [monolingual_entry(out, "cs", (row.text["cs"] for row in czech))]
    return data


def _read(source: Path | None, out: Path, languages: list[str]) -> Splits:
    def locate(name: str) -> Path:
        name = f"data/task1/{name}"
        return source / name if source else download(f"{HOME}/{name}", out / "download" / name)

    def rows(split: str) -> list[Described]:
        index = locate(f"image_splits/{split}.txt")
        described = [Described(picture, {}) for picture in lines(index)]
        for language in languages:
            path = locate(f"raw/{split}.{language}.gz")
            sentences = list(lines(path))
            if len(sentences) != len(described):
                raise UserError(
                    f"{path} has {len(sentences):,} lines but {index} has {len(described):,}. "
                    "Get a fresh copy of both."
                )
            for row, sentence in zip(described, sentences, strict=True):
                row.text[language] = sentence
        return described

    return Splits(rows("train"), rows("val"), rows("test_2016_flickr"))
