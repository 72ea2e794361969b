"""The grounded lexicon: each unit's likely translations, in both directions."""

import csv
import io
import json
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from tfpivot.alignment.ibm1 import train_ibm1
from tfpivot.alignment.induction import match_words
from tfpivot.alignment.profiles import Profiles
from tfpivot.alignment.units import Segmenter
from tfpivot.corpus.contents import Direction, Pair

FORMAT = 1
LEAST_SHARE_OF_BEST = 0.25
CLOSE_RELATIVE = 0.55
LEAST_OMITTED = 0.01
HINT_PAIRS = 20_000
NOTHING = ""  # the translation of a word that the other language leaves out

Entries = dict[str, list[tuple[str, float]]]  # best first; a phrase's units are joined by spaces


@dataclass
class Side:
    """One language's evidence."""

    language: str
    segmenter: Segmenter
    texts: Sequence[str]
    pictured: Sequence[str]
    pictures: np.ndarray  # a whitened vector for each of `pictured`


@dataclass
class Lexicon:
    entries: dict[Direction, Entries]

    def to_json(self) -> str:
        tables = [[*direction, entries] for direction, entries in self.entries.items()]
        return json.dumps({"format": FORMAT, "tables": tables})

    @classmethod
    def from_json(cls, text: str) -> "Lexicon":
        tables = json.loads(text)["tables"]
        return cls(
            {(a, b): {w: [(t, p) for t, p in ts] for w, ts in e.items()} for a, b, e in tables}
        )

    @classmethod
    def read(cls, path: Path) -> "Lexicon":
        """Empty if the run has stored none."""
        return cls.from_json(path.read_text("utf-8")) if path.exists() else cls({})

    def to_tsv(self) -> str:
        """For people: common words first, without the long tail of unlikely translations."""
        text = io.StringIO()
        table = csv.writer(text, "excel-tab", lineterminator="\n")
        table.writerow(["from", "to", "word", "translation", "probability"])
        for direction, entries in self.entries.items():
            for word, translations in entries.items():
                for rank, (translation, share) in enumerate(translations):
                    if rank == 0 or share >= 0.05:
                        table.writerow(
                            [*direction, _inert(word), _inert(translation), f"{share:.2f}"]
                        )
        return text.getvalue()


def learn_lexicon(
    sides: tuple[Side, Side], known: Sequence[Pair], parallel: Sequence[Pair], spelling: bool
) -> Lexicon:
    """`known` word pairs and `parallel` sentences are in the order of `sides`."""
    sentences = [[side.segmenter.units(text) for text in side.texts] for side in sides]
    first, second = (
        Profiles(units, [side.segmenter.units(text) for text in side.pictured], side.pictures)
        for side, units in zip(sides, sentences, strict=True)
    )
    known_units = known_phrases(sides[0].segmenter, sides[1].segmenter, known)
    matching = match_words(
        first, second, _hints(sides, first, second, known_units, parallel), spelling
    )

    entries = {}
    for own, other, profiles, partner, table, pairs in (
        (0, 1, first, second, matching.uses, known_units),
        (1, 0, second, first, matching.uses.T.tocsr(), [(b, a) for a, b in known_units]),
    ):
        found = _entries(profiles, partner, table, matching.grammar[own])
        rare = [u for u in Counter(u for s in sentences[own] for u in s) if u not in found]
        relatives = profiles.relatives.closest(rare, CLOSE_RELATIVE)
        found |= {
            word: found[relative]
            for word, relative in relatives.items()
            if not is_grammar(found[relative])
        }
        found |= {word: [(word, 1.0)] for word in found if _is_name_or_number(word, *sides)}
        given = defaultdict(list)
        for word, translation in dict.fromkeys(pairs):
            given[word].append(translation)
        found |= {word: [(t, 1 / len(ts)) for t in ts] for word, ts in given.items()}
        entries[sides[own].language, sides[other].language] = found
    return Lexicon(entries)


def is_grammar(translations: Sequence[tuple[str, float]]) -> bool:
    """Only grammar words may be left out: a gloss that drops others teaches invention."""
    return any(translation == NOTHING for translation, _ in translations)


def sampled_gloss(units: Sequence[str], entries: Entries, rng: random.Random) -> list[str]:
    """What the lexicon does not know is copied."""
    gloss = []
    for unit in units:
        translations, shares = zip(*entries.get(unit) or [(unit, 1.0)], strict=True)
        gloss += rng.choices(translations, shares)[0].split()
    return gloss


def known_phrases(first: Segmenter, second: Segmenter, known: Sequence[Pair]) -> list[Pair]:
    return [
        (first.fold(" ".join(first.tokens(a))), second.fold(" ".join(second.tokens(b))))
        for a, b in known
    ]


def _hints(
    sides: tuple[Side, Side],
    first: Profiles,
    second: Profiles,
    known: list[Pair],
    parallel: Sequence[Pair],
) -> sparse.csr_matrix:
    shape = len(first.words), len(second.words)
    hints = sparse.dok_matrix(shape, dtype=np.float32)
    for a, b in known:
        if a in first.index and b in second.index:
            hints[first.index[a], second.index[b]] = 4.0  # more than all other evidence together
    if not parallel:
        return hints.tocsr()
    a_ids, b_ids = (
        [
            [words.index[u] for u in sides[n].segmenter.units(pair[n]) if u in words.index]
            for pair in parallel[:HINT_PAIRS]
        ]
        for n, words in enumerate((first, second))
    )
    forward = train_ibm1(a_ids, b_ids, *shape).table[:-1]
    backward = train_ibm1(b_ids, a_ids, *shape[::-1]).table[:-1]
    return (hints + forward.multiply(backward.T).sqrt()).astype(np.float32).tocsr()


def _without_doubtful_pairs(joint: sparse.csr_matrix) -> sparse.csr_matrix:
    """A pair stays if it is near the best for either word, so rare forms of common words do."""
    table = joint.tocoo()
    row_best, column_best = (joint.max(axis).toarray().ravel() for axis in (1, 0))
    kept = table.data >= LEAST_SHARE_OF_BEST * np.minimum(
        row_best[table.row], column_best[table.col]
    )
    return sparse.csr_matrix((table.data[kept], (table.row[kept], table.col[kept])), joint.shape)


def _entries(
    own: Profiles, other: Profiles, joint: sparse.csr_matrix, grammar: np.ndarray
) -> Entries:
    matched = np.asarray(joint.sum(1)).ravel() / own.rates
    shares = normalize(_without_doubtful_pairs(joint) / joint.max(), "l1").tolil()
    entries = {}
    for n, (word, row, data) in enumerate(zip(own.words, shares.rows, shares.data, strict=True)):
        omitted = max(LEAST_OMITTED, float(1 - matched[n])) if grammar[n] else 0.0
        options = [
            (other.words[m], float(p) * (1 - omitted)) for m, p in zip(row, data, strict=True)
        ]
        entries[word] = sorted(options + [(NOTHING, omitted)] * (omitted > 0), key=lambda e: -e[1])
    return entries


def _is_name_or_number(word: str, first: Side, second: Side) -> bool:
    both_capitalise = first.segmenter.form(word) != word != second.segmenter.form(word)
    return word[0].isdigit() or (
        len(word) > 3
        and both_capitalise
        and first.segmenter.is_rare(word)
        and second.segmenter.is_rare(word)
    )


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.startswith(tuple("=+-@")) else cell
