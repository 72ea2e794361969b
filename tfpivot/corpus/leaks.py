"""Keeping what is scored apart from what is learned."""

from collections import ChainMap, defaultdict
from itertools import compress
from typing import cast

from tfpivot.config import Config
from tfpivot.corpus.contents import Corpus, Pair
from tfpivot.corpus.held_out import choose_dev_captions, choose_dev_pairs
from tfpivot.corpus.inspection import (
    IN_DEV,
    IN_GLOSSARY,
    IN_MEMORY,
    IN_TEST,
    IN_TRAINING,
    SEEN_EARLIER,
)
from tfpivot.corpus.parts import Cells, Part, Parts
from tfpivot.corpus.pictures import Pictures, as_caption
from tfpivot.corpus.seen import Fingerprints, SentenceSet

_SCORED_ROLES = ("dev", "dev_captions", "test")
_YIELDING_ROLES = ("captions", "monolingual", "parallel", "dictionary")


def separate(config: Config, parts: Parts, pictures: Pictures, seen: SentenceSet) -> Corpus:
    """Removes every leak from `parts`, and returns what was held out of them for validation."""
    _spare_the_only_pairs(parts)
    test = _sentences(parts["test"])
    dev = _sentences(parts["dev"] + parts["dev_captions"])
    known = _leave_known_unscored(parts, seen)
    _warn_of_dev_in_test(parts, test)

    # Chosen before any leak is removed, so that the test set has no say in the choice.
    corpus, held = Corpus(), SentenceSet()
    pairs = choose_dev_pairs(config, parts, known)
    for direction, rows in pairs.items():
        rows = _without(test, direction, rows)
        corpus.dev.add(direction, cast(list[Pair], rows))
        held.add(direction, rows)
    # Dev pairs do not judge a direction that has no pairs to train on: it stays zero-resource.
    paired = [set(part.languages) for part in parts["parallel"]]
    given = [set(part.languages) for part in parts["dev"] if part.rows]
    judged = [languages for languages in given if languages in paired] + list(map(set, pairs))
    for language, rows in choose_dev_captions(config, parts, pictures, known, judged).items():
        rows = _in_sentences(rows, parts["monolingual"], language)
        if rows := _without(test | dev | held, (language,), rows):
            corpus.dev_captions[language] = [as_caption(row, pictures) for row in rows]
            held.add((language,), rows)

    for part in parts["monolingual"]:
        part.split_rows()
        part.drop_too_long()
    for role in _YIELDING_ROLES:
        for part in parts[role]:
            _remove_leaks(part, test, dev, held)
    return corpus


def warn_of_shared_pictures(captions: list[Part], pictures: Pictures) -> None:
    earlier: defaultdict[str, set[str]] = defaultdict(set)
    for part in captions:
        (language,) = part.languages
        shown = {pictures.get(row[0]) or row[0] for row in part.rows if row[0]}
        for other, theirs in earlier.items():
            if other != language and (shared := len(shown & theirs)):
                part.report.warnings.append(
                    f"{shared:,} of its {len(shown):,} pictures also have {other} captions. "
                    "Captions of one picture are parallel data, so this run is not zero-resource"
                )
        earlier[language] |= shown


def _sentences(parts: list[Part]) -> SentenceSet:
    sentences = SentenceSet()
    for part in parts:
        sentences.add(part.languages, part.rows)
    return sentences


def _in_sentences(rows: list[Cells], plain: list[Part], language: str) -> list[Cells]:
    pieces = ChainMap(*(part.pieces for part in plain if part.languages == (language,)))
    return [piece for row in rows for piece in pieces.get(row, [row])]


def _without(sentences: SentenceSet, languages: tuple[str, ...], rows: list[Cells]) -> list[Cells]:
    return list(compress(rows, ~sentences.meets(languages, rows)))


def _leave_known_unscored(parts: Parts, seen: SentenceSet) -> SentenceSet:
    """What cannot be taken from the model leaves dev and test instead. Returns all of it."""
    memory, glossary = _sentences(parts["memory"]), _sentences(parts["glossary"])
    for role in _SCORED_ROLES:
        for part in parts[role]:
            for reason, known in {
                IN_MEMORY: memory,
                IN_GLOSSARY: glossary,
                SEEN_EARLIER: seen,
            }.items():
                part.drop(reason, known.meets(part.languages, part.rows))
            if not part.rows:
                part.report.warnings.append("the model knows every row, so none can be scored")
    return memory | glossary | seen


def _spare_the_only_pairs(parts: Parts) -> None:
    """A dev set that holds every pair of its languages would leave nothing to train on. Then it
    is the dev rows that go."""
    for dev in parts["dev"]:
        own = [part for part in parts["parallel"] if set(part.languages) == set(dev.languages)]
        held = _sentences([dev])
        # The first rows nearly always settle it.
        samples = ((p.languages, p.rows[:most]) for most in (10, None) for p in own)
        if own and all(held.meets(*sample).all() for sample in samples):
            dev.drop(IN_TRAINING, _sentences(own).meets(dev.languages, dev.rows))
            dev.report.warnings.append("it holds every training pair, and those are not scored")


def _warn_of_dev_in_test(parts: Parts, test: SentenceSet) -> None:
    for part in parts["dev"] + parts["dev_captions"]:
        if shared := test.meets(part.languages, part.rows).sum():
            part.report.warnings.append(
                f"{shared:,} dev rows share a sentence with the test set, "
                "so the choice of checkpoint can flatter the test score"
            )


def _remove_leaks(part: Part, test: SentenceSet, dev: SentenceSet, held: SentenceSet) -> None:
    in_test, in_dev, is_held = map(
        Fingerprints(part.languages, part.rows, part.pieces).found_in, (test, dev, held)
    )
    part.drop(IN_TEST, in_test)
    part.drop(IN_DEV, in_dev[~in_test])
    if not part.rows:
        part.report.warnings.append("every row is also in the dev or test set")
    part.hold_out(is_held[~(in_test | in_dev)])
