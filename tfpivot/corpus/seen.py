"""Sets of sentences as 8-byte fingerprints: what a run has seen, and what it must not see."""

import hashlib
import zipfile
from array import array
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np
from numpy.lib.npyio import NpzFile

from tfpivot.corpus.contents import Corpus
from tfpivot.corpus.keys import SHORT_KEY, sentence_key
from tfpivot.corpus.splitting import plain_splitter
from tfpivot.errors import UserError
from tfpivot.files import replacing

FORMAT = 1

Row = tuple[str, ...]  # ends in one text for each language


class Fingerprints:
    """Those of some rows and of their sentences, worked out once for any number of look-ups."""

    def __init__(
        self,
        languages: Sequence[str],
        rows: Sequence[Row],
        pieces: Mapping[Row, Sequence[Row]] | None = None,
        shortest_piece: int = 0,
    ) -> None:
        """`pieces` says how rows are split for training. Others are split by the plain rules."""
        self.languages, self.rows = list(languages), rows
        self._pieces, self._shortest_piece = pieces or {}, shortest_piece
        self._columns: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def column(self, language: str) -> tuple[np.ndarray, np.ndarray]:
        """A language's fingerprints, and the row of each."""
        if language not in self._columns:
            column = self.languages.index(language) - len(self.languages)
            digests, owners = bytearray(), array("q")
            for number, row in enumerate(self.rows):
                for key in self._keys(row, column):
                    digests += hashlib.blake2b(key.encode(errors="replace"), digest_size=8).digest()
                    owners.append(number)
            self._columns[language] = np.frombuffer(digests, "<u8"), np.frombuffer(owners, np.int64)
        return self._columns[language]

    def _keys(self, row: Row, column: int) -> list[str]:
        keys = [sentence_key(row[column])]
        if self._pieces and row in self._pieces:
            sentences = [piece[column] for piece in self._pieces[row]]
        else:
            sentences = plain_splitter()(row[column])
        if len(sentences) > 1:
            keys += [
                key for key in map(sentence_key, sentences) if len(key) >= self._shortest_piece
            ]
        return keys

    def found_in(self, sentences: "SentenceSet") -> np.ndarray:
        """For each row, whether it has any of the sentences."""
        found = np.zeros(len(self.rows), bool)
        for language in self.languages:
            if len(known := sentences.by_language.get(language, _NONE)):
                prints, owners = self.column(language)
                nearest = np.searchsorted(known, prints).clip(max=len(known) - 1)
                found[owners[known[nearest] == prints]] = True
        return found


class SentenceSet:
    """Sentences by language, compared by `sentence_key`."""

    def __init__(self) -> None:
        self.by_language: dict[str, np.ndarray] = {}  # sorted

    @classmethod
    def trained_on(cls, corpus: Corpus) -> Self:
        """All of a corpus but its dev and test sets."""
        seen = cls()
        for language, captions in corpus.captions.items():
            seen.add([language], [(caption.text,) for caption in captions])
        for language, sentences in corpus.monolingual.items():
            seen.add([language], [(sentence,) for sentence in sentences])
        for bitexts in (corpus.parallel, corpus.dictionary, corpus.memory, corpus.glossary):
            for languages, pairs in bitexts.by_languages.items():
                seen.add(languages, pairs)
        return seen

    def add(self, languages: Sequence[str], rows: Sequence[Row]) -> None:
        # A short piece is often a stray "Dr." or "Yes.", which says nothing about its text.
        fingerprints = Fingerprints(languages, rows, shortest_piece=SHORT_KEY)
        self._merge((language, fingerprints.column(language)[0]) for language in languages)

    def meets(self, languages: Sequence[str], rows: Sequence[Row]) -> np.ndarray:
        """For each row, such as a pair in these languages, whether it has any of the sentences."""
        return Fingerprints(languages, rows).found_in(self)

    def has(self, language: str, sentence: str) -> bool:
        return bool(self.meets([language], [(sentence,)])[0])

    def __or__(self, other: Self) -> Self:
        union = type(self)()
        union.by_language = dict(self.by_language)
        union._merge(other.by_language.items())
        return union

    def _merge(self, columns: Iterable[tuple[str, np.ndarray]]) -> None:
        for language, prints in columns:
            self.by_language[language] = np.union1d(self.by_language.get(language, _NONE), prints)

    def save(self, path: Path) -> None:
        columns = self.by_language.values()
        with replacing(path) as file:
            np.savez(
                file,
                tfpivot_format=FORMAT,
                languages=np.array(list(self.by_language), dtype=str),
                ends=np.cumsum([len(prints) for prints in columns], dtype=np.int64),
                fingerprints=np.concatenate([_NONE, *columns]),
            )

    @classmethod
    def load(cls, path: Path) -> Self:
        seen = cls()
        try:
            with path.open("rb") as file, NpzFile(file) as stored:
                if stored["tfpivot_format"] > FORMAT:
                    raise UserError(f"{path} was written by a newer tfpivot; upgrade tfpivot")
                columns = np.split(stored["fingerprints"], stored["ends"])[:-1]
                seen.by_language = dict(zip(stored["languages"].tolist(), columns, strict=True))
        except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile) as error:
            raise UserError(
                f"{path}: the record of the sentences that this run has seen is unreadable "
                f"({error}). Copy the run's folder again."
            ) from None
        return seen


_NONE = np.empty(0, "<u8")
