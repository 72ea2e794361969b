"""A rare language beside English and French, cut from corpora that come without splits."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pipelines.datasets.sampling import share_of, shuffled
from pipelines.datasets.writing import Data, monolingual_entry, pairs_entry
from tfpivot.corpus.contents import Pair
from tfpivot.errors import UserError

RICH = ("en", "fr")
PAPER_HELD_OUT = 2_000

_TOKEN = re.compile(r"\w+|[^\w\s]")


def of_paper_length(sentence: str) -> bool:
    """Ren et al. keep sentences of 5 to 50 tokens. A word or a punctuation mark is one token."""
    return 5 <= len(_TOKEN.findall(sentence)) <= 50


def pairs_of_paper_length(pairs: Iterable[Pair]) -> Iterator[Pair]:
    return (pair for pair in pairs if all(map(of_paper_length, pair)))


def check_rare(language: str) -> None:
    if language in RICH or not re.fullmatch("[a-z]{2,3}", language):
        raise UserError(f"{language!r} cannot be the rare language. Give a code such as he or kab.")


def split_triangle(
    out: Path,
    rare: str,
    en_fr: list[Pair],
    small: dict[str, list[Pair]],
    monolingual: list[str],
    *,
    held_out: dict[str, int],
    monolingual_share: float,
    seed: int,
) -> Data:
    """`small` holds each rich language's (rich, rare) pairs; `held_out` the dev and test sizes.

    No dev or test sentence occurs anywhere else, not even with another translation.
    """
    reserved: set[str] = set()
    chosen: dict[tuple[str, str], list[Pair]] = {}
    for rich, pairs in small.items():
        candidates = iter(shuffled(pairs, seed, f"{rich}-{rare} held out"))
        for split, size in held_out.items():
            chosen[rich, split] = _reserve(candidates, size, reserved)

    corpora = {RICH: en_fr} | {(rich, rare): pairs for rich, pairs in small.items()}
    training = {
        languages: [pair for pair in dict.fromkeys(pairs) if reserved.isdisjoint(pair)]
        for languages, pairs in corpora.items()
    }
    for languages, pairs in training.items():
        if not pairs:
            raise UserError(
                f"Only {len(corpora[languages]):,} usable {'-'.join(languages)} pairs: none is "
                f"left to train on beside {held_out['dev']:,} for dev and {held_out['test']:,} "
                "for test. Hold fewer out."
            )
    alone = [sentence for sentence in dict.fromkeys(monolingual) if sentence not in reserved]
    alone = share_of(shuffled(alone, seed, "monolingual"), monolingual_share)

    data: Data = {
        "parallel": [pairs_entry(out, "train", pair, rows) for pair, rows in training.items()]
    }
    for split in held_out:
        data[split] = [pairs_entry(out, split, (rich, rare), chosen[rich, split]) for rich in small]
    if alone:
        data["monolingual"] = [monolingual_entry(out, rare, alone)]
    return data


def _reserve(candidates: Iterator[Pair], size: int, reserved: set[str]) -> list[Pair]:
    taken: list[Pair] = []
    while len(taken) < size and (pair := next(candidates, None)):
        if reserved.isdisjoint(pair):
            reserved.update(pair)
            taken.append(pair)
    return taken
