"""How a language is written, as learned from its training text."""

import dataclasses
import random
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import regex

from tfpivot.errors import UserError
from tfpivot.text.abbreviations import learn_abbreviations, word_endings
from tfpivot.text.characters import (
    APOSTROPHES,
    CAPITAL,
    FORMATTERS,
    QUOTES,
    escaped,
    terminals,
)
from tfpivot.text.slots import SLOTS

FORMAT = 1
SAMPLE_LINES = 50_000
MOST_WORDS = 30_000
MOST_STARTERS = 60
SHORTEST_LIMIT = 150  # characters; a sentence this short is never cut for its length alone


@dataclass(frozen=True)
class Profile:
    characters: str = ""
    """Those that the network has seen."""
    script: str = ""
    """Of most letters, as the first word of their Unicode names. A vocabulary cannot tell."""
    letter_marks: str = ""
    """Digits and signs that are letters in this language."""
    apostrophes: str = "'"
    """The kinds in use, the usual one first."""
    quotes: list[str] = field(default_factory=list)
    """The usual opening and closing mark, if there are any."""
    has_case: bool = False
    """Whether the script has capitals, be they used or not."""
    uses_capitals: bool = False
    capital_starts: bool = False
    """Whether sentences start with a capital."""
    rare_words_capitalised: bool = False
    familiar_starts: bool = False
    """Whether hardly a sentence starts with a new word."""
    dotless_i: bool = False
    words: list[str] = field(default_factory=list)
    """In their usual case, the commonest first."""
    starters: list[str] = field(default_factory=list)
    """Words that have a capital only where they start a sentence."""
    abbreviations: list[str] = field(default_factory=list)
    short_words: list[str] = field(default_factory=list)
    """Words that look like abbreviations but end sentences."""
    word_endings: list[str] = field(default_factory=list)
    dotted_ordinals: bool = True
    ends_with_terminal: bool = True
    """Whether sentences usually end in a full stop or the like."""
    longest: int | None = None
    """The most characters that the network can be trusted with."""

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, **dataclasses.asdict(self)}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Profile":
        if stored.get("format") != FORMAT:
            raise UserError("this run's text profile is from another version; upgrade tfpivot")
        return cls(**{name: value for name, value in stored.items() if name != "format"})

    @classmethod
    def learn(cls, texts: Sequence[str], pieces: Sequence[str] = ()) -> "Profile":
        """From normalised texts and the vocabulary's pieces. Either may be empty."""
        if len(texts) > SAMPLE_LINES:
            texts = random.Random(0).sample(texts, SAMPLE_LINES)
        pieces = [piece for piece in pieces if not regex.fullmatch("<.+>", piece)]
        lines = [text for text in texts if text]
        return _from_lines(lines, pieces) if lines else _from_pieces(pieces)


def word_pattern(letter_marks: str) -> str:
    return rf"[\pL\pM{escaped(letter_marks)}]+(?:['’][\pL\pM]+)*"


def _from_lines(lines: list[str], pieces: Sequence[str]) -> Profile:
    text = "\n".join(lines)
    characters = Counter(text)
    letter_marks = _letter_marks(Counter(text.split()))
    word = regex.compile(word_pattern(letter_marks))
    first: Counter[str] = Counter()
    inner: Counter[str] = Counter()
    for line in lines:
        found = word.findall(line)
        first.update(found[:1])
        inner.update(found[1:])
    counts: Counter[str] = Counter()
    for form, count in (first + inner).items():
        counts[form.lower()] += count
    starters = [
        form
        for form, count in first.most_common()
        if _capitalised(form) and inner[form] < count / 4
    ]
    starters = [form for form in starters if inner[form.lower()] > inner[form]][:MOST_STARTERS]
    abbreviations, short_words = learn_abbreviations(lines, counts, starters)
    has_case = _has_case(characters)
    rare = [form for form in inner if counts[form.lower()] == 1]
    nouns_capitalised = sum(map(_capitalised, rare)) > len(rare) / 2
    ending = regex.compile(rf"[{terminals()}፡]\P{{L}}*$")
    lengths = sorted(map(len, lines))
    return Profile(
        characters=_seen(characters, pieces),
        script=_main_script(characters),
        letter_marks=letter_marks,
        apostrophes=_apostrophes(characters),
        quotes=_quotes(text),
        has_case=has_case,
        uses_capitals=sum(map(_capitalised, first + inner)) > len(counts) / 500,
        capital_starts=sum(n for form, n in first.items() if _capitalised(form)) > len(lines) / 2,
        rare_words_capitalised=nouns_capitalised,
        familiar_starts=sum(counts[form.lower()] == 1 for form in first) < len(lines) / 50,
        dotless_i=characters["ı"] > characters["i"] / 20,
        words=_usual_forms(counts, inner, nouns_capitalised) if has_case else [],
        starters=starters,
        abbreviations=abbreviations,
        short_words=short_words,
        word_endings=word_endings(set(counts) - set(abbreviations)) if has_case else [],
        dotted_ordinals=_dotted_ordinals(text),
        ends_with_terminal=sum(bool(ending.search(line[-5:])) for line in lines) > len(lines) * 0.8,
        longest=max(SHORTEST_LIMIT, round(1.25 * lengths[len(lengths) * 999 // 1000])),
    )


def _from_pieces(pieces: Sequence[str]) -> Profile:
    """The commoner a piece, the earlier it comes. A joint vocabulary mixes its languages."""
    characters = Counter("".join(pieces))
    subwords = "▁" in characters
    words = [piece.lstrip("▁") for piece in pieces if piece.startswith("▁") or not subwords]
    words = [word for word in words if word.isalpha()]
    usual = {word.lower(): word for word in reversed(words)}
    usual |= {word: word for word in words if word.islower() and len(word) <= 5}
    capitals_folded = "⇧" in characters
    has_capitals = capitals_folded or any(map(_capitalised, words))
    # A piece that starts a word often is no whole word, so only long ones show how words end.
    ends = {piece for piece in pieces if len(piece) > 4 or not piece.startswith("▁")}
    quotes = [mark for mark in ('""', "„“", "“”", "«»") if set(mark) <= set(characters)]
    return Profile(
        characters=_seen(characters, pieces),
        apostrophes=next((piece for piece in pieces if piece in set(APOSTROPHES)), "'"),
        quotes=list(quotes[0]) if quotes else [],
        has_case=any(map(str.islower, characters)),
        uses_capitals=has_capitals,
        capital_starts=has_capitals,
        dotless_i="ı" in characters,
        words=[] if capitals_folded else list(usual.values()),
        word_endings=word_endings(ends),
    )


def _capitalised(word: str) -> bool:
    return word[0].isupper() and bool(regex.match(CAPITAL, word))


def _has_case(characters: Counter[str]) -> bool:
    small = sum(count for character, count in characters.items() if character.islower())
    return small > sum(count for character, count in characters.items() if character.isalpha()) / 2


def _script(character: str) -> str:
    return unicodedata.name(character, "?").split()[0]


def _main_script(characters: Counter[str]) -> str:
    return next((_script(c) for c, _ in characters.most_common() if c.isalpha()), "")


def _seen(characters: Counter[str], pieces: Sequence[str]) -> str:
    """Also the vocabulary's letters of the same scripts, which an earlier run may have taught."""

    total = characters.total()
    seen = {
        character
        for character, count in characters.items()
        # A few strays do not make an invisible character part of the spelling.
        if count > total / (5000 if character in FORMATTERS else 1_000_000)
    }
    commonest_quote = max(characters[mark] for mark in QUOTES)
    seen -= {mark for mark in QUOTES if characters[mark] < commonest_quote / 20}
    scripts = set(map(_script, filter(str.isalpha, seen)))
    seen |= {c for c in set("".join(pieces)) if c.isalpha() and _script(c) in scripts}
    other_case = {c.swapcase() for c in seen if len(c.swapcase()) == 1}
    if "ı" in seen:
        seen.add("İ")
    return "".join(sorted((seen | other_case) - set("\n\u00ad▁⇧⇪").union(SLOTS)))


def _letter_marks(tokens: Counter[str]) -> str:
    """Signs and digits that stand between small letters in many different words."""
    between = regex.compile(r"(?<=[\p{Ll}\pM])[0-9+=@&$^~:](?=\p{Ll})")
    found = Counter(mark for token in tokens for mark in set(between.findall(token)))
    letters = {mark for mark, count in found.items() if count >= max(3, len(tokens) / 100)}
    return "".join(sorted(letters))


def _apostrophes(characters: Counter[str]) -> str:
    kinds = sorted(APOSTROPHES, key=lambda kind: -characters[kind])
    most = characters[kinds[0]]
    return "".join(kind for kind in kinds if characters[kind] > most / 20) or "'"


def _quotes(text: str) -> list[str]:
    pairs = Counter(regex.findall(rf"([{QUOTES}] ?)[^{QUOTES}\n]+?( ?[{QUOTES}])", text))
    return list(pairs.most_common(1)[0][0]) if pairs else []


def _usual_forms(counts: Counter[str], inner: Counter[str], nouns_capitalised: bool) -> list[str]:
    """A sentence's first word says little about its usual case."""
    usual = {form.lower(): form for form, _ in reversed(inner.most_common())}
    if not nouns_capitalised:
        # A word that is ever small is no mere name: "holy", "bill".
        usual |= {word: word for word in usual if inner[word] > inner[usual[word]] / 20}
    return [usual.get(word, word) for word, _ in counts.most_common(MOST_WORDS)]


def _dotted_ordinals(text: str) -> bool:
    """As in "am 3. Mai". Assumed until the text has shown many numbers without."""
    after = Counter(regex.findall(r"(?<= )\d{1,2}(\.?) ", text))
    return after.total() < 100 or after["."] > after.total() / 100
