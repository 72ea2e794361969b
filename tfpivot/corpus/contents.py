"""Everything a config's `data` section holds, read and cleaned."""

from dataclasses import dataclass, field
from typing import NamedTuple

Direction = tuple[str, str]
Pair = tuple[str, str]


def signature_name(direction: Direction) -> str:
    return f"{direction[0]}_to_{direction[1]}"


class Caption(NamedTuple):
    image: str | None  # the picture's name among the features; None if it has no picture
    text: str


@dataclass
class Bitexts:
    """Sentence pairs by language pair. Each pair is stored once and read in either direction."""

    by_languages: dict[Direction, list[Pair]] = field(default_factory=dict)

    def add(self, direction: Direction, pairs: list[Pair]) -> None:
        source, target = direction
        if (target, source) in self.by_languages:
            self.by_languages[target, source].extend((b, a) for a, b in pairs)
        elif pairs:
            self.by_languages.setdefault(direction, []).extend(pairs)

    def pairs(self, direction: Direction) -> list[Pair]:
        if direction in self.by_languages:
            return self.by_languages[direction]
        return [(b, a) for a, b in self.by_languages.get((direction[1], direction[0]), [])]

    def count(self, direction: Direction) -> int:
        stored = self.by_languages
        return len(stored.get(direction) or stored.get((direction[1], direction[0]), []))

    def sentences(self, language: str) -> list[str]:
        return [
            pair[languages.index(language)]
            for languages, pairs in self.by_languages.items()
            if language in languages
            for pair in pairs
        ]

    def __bool__(self) -> bool:
        return any(self.by_languages.values())


@dataclass
class Corpus:
    captions: dict[str, list[Caption]] = field(default_factory=dict)
    dev_captions: dict[str, list[Caption]] = field(default_factory=dict)
    monolingual: dict[str, list[str]] = field(default_factory=dict)
    parallel: Bitexts = field(default_factory=Bitexts)
    dev: Bitexts = field(default_factory=Bitexts)
    test: Bitexts = field(default_factory=Bitexts)
    dictionary: Bitexts = field(default_factory=Bitexts)  # word pairs that the user knows
    # Whole and in the files' order: of entries with one source, the last is right.
    memory: Bitexts = field(default_factory=Bitexts)  # what is trained on is in `parallel` too
    glossary: Bitexts = field(default_factory=Bitexts)

    def languages(self) -> list[str]:
        """Those with text to train on."""
        paired = [pair for pair, rows in self.parallel.by_languages.items() if rows]
        unpaired = filter(self.unpaired_text, [*self.captions, *self.monolingual])
        return sorted(set(unpaired).union(*paired))

    def unpaired_text(self, language: str) -> list[str]:
        captions = [caption.text for caption in self.captions.get(language, [])]
        return captions + self.monolingual.get(language, [])

    def training_text(self, language: str) -> list[str]:
        return self.unpaired_text(language) + self.parallel.sentences(language)
