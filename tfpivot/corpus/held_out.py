"""Which pairs, captions and sentences are cut from the training data for validation."""

import hashlib
import heapq
from collections import Counter
from itertools import compress
from typing import cast

from tfpivot.config import Config
from tfpivot.corpus.contents import Direction
from tfpivot.corpus.parts import Cells, Part, Parts
from tfpivot.corpus.pictures import Pictures
from tfpivot.corpus.seen import Fingerprints, SentenceSet

PAIR_SHARE = 0.05
CAPTION_SHARE = 0.04
MOST_HELD_OUT = 500
FEWEST_PAIRS_BESIDE_CAPTIONS = 100  # fewer are worth more as evidence than as a judge

_JUDGED_ON_CAPTIONS = ("grounded", "image_pivot")


def choose_dev_pairs(
    config: Config, parts: Parts, known: SentenceSet
) -> dict[Direction, list[Cells]]:
    """None of them has a `known` sentence."""
    if config.method in _JUDGED_ON_CAPTIONS:
        return {}
    captions_can_judge = config.method is None and bool(parts["captions"])
    covered = [set(part.languages) for part in parts["dev"]]
    wanted = list(config.directions)
    if not captions_can_judge and not any(
        set(part.languages) in map(set, wanted) for part in parts["parallel"] + parts["dev"]
    ):
        # No exported direction has pairs, so the smallest corpus has to judge the model.
        near = [part for part in parts["parallel"] if set(part.languages) & set(config.languages)]
        smallest = sorted(near, key=lambda part: len(part.rows))[:1]
        wanted += [cast(Direction, part.languages) for part in smallest]
    chosen = {}
    for direction in wanted:
        if set(direction) not in covered:
            covered.append(set(direction))
            pairs = [
                row if part.languages == direction else row[::-1]
                for part in parts["parallel"]
                if set(part.languages) == set(direction)
                for row in _candidates(part, known)
            ]
            if len(pairs) >= (FEWEST_PAIRS_BESIDE_CAPTIONS if captions_can_judge else 2):
                chosen[direction] = _choose_pairs(pairs, config.seed)
    return chosen


def choose_dev_captions(
    config: Config, parts: Parts, pictures: Pictures, known: SentenceSet, judged: list[set[str]]
) -> dict[str, list[Cells]]:
    """Captions, or else plain text, for the directions that are not `judged` on dev pairs."""
    if config.method in _JUDGED_ON_CAPTIONS:
        judged = []
    elif config.method is not None:
        return {}
    unjudged = [direction for direction in config.directions if set(direction) not in judged]
    chosen = {}
    for language in sorted(set().union(*unjudged)):
        given, captions, plain = (
            [part for part in parts[role] if part.languages == (language,)]
            for role in ("dev_captions", "captions", "monolingual")
        )
        if not any(part.rows for part in given):
            rows = [row for part in captions or plain for row in _candidates(part, known)]
            if config.method == "image_pivot":
                rows = [row for row in rows if pictures.get(row[0])]
            groups = _choose_groups(Counter(_group(row, pictures) for row in rows), config.seed)
            chosen[language] = [row for row in rows if _group(row, pictures) in groups]
    return chosen


def _candidates(part: Part, known: SentenceSet) -> list[Cells]:
    unknown = compress(
        part.rows, ~Fingerprints(part.languages, part.rows, part.pieces).found_in(known)
    )
    return [row for row in unknown if row not in part.pieces or not part.is_too_long(row)]


def _group(row: Cells, pictures: Pictures) -> str:
    """A caption's picture, or the text itself where no picture is named."""
    if len(row) == 2 and row[0]:
        return pictures.get(row[0]) or row[0]
    return row[-1].casefold()


def _choose_pairs(pairs: list[Cells], seed: int) -> list[Cells]:
    count = _how_many(len(pairs), PAIR_SHARE)
    chosen = heapq.nsmallest(count, pairs, key=lambda pair: _lot("\t".join(sorted(pair)), seed))
    return list(dict.fromkeys(chosen))


def _choose_groups(sizes: dict[str, int], seed: int) -> set[str]:
    """Whole groups (a picture's captions) that add up to about 4% of the rows; never all groups."""
    wanted = _how_many(sum(sizes.values()), CAPTION_SHARE)
    chosen: set[str] = set()
    total = 0
    for group in heapq.nsmallest(min(wanted, len(sizes) - 1), sizes, key=lambda g: _lot(g, seed)):
        if total >= wanted or (chosen and total + sizes[group] > MOST_HELD_OUT):
            break
        chosen.add(group)
        total += sizes[group]
    return chosen


def _how_many(total: int, share: float) -> int:
    return min(MOST_HELD_OUT, max(1, round(share * total)), total - 1)


def _lot(key: str, seed: int) -> bytes:
    """Drawn from the content, so that the order of rows and files changes nothing."""
    return hashlib.blake2b(f"{seed} {key}".encode(), digest_size=8).digest()
