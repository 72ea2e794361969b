"""Capitals, Title Case and small starts: read as ordinary text, and given back in that style."""

import enum

import tensorflow as tf

from tfpivot.text import ops
from tfpivot.text.characters import CAPITAL, SMALL_LETTER, ranges
from tfpivot.text.marks import CAPITALS, SPAN_END, SPAN_START, SYMBOL, TAG
from tfpivot.text.names import AFTER_TITLE, mark_names
from tfpivot.text.profile import Profile, word_pattern
from tfpivot.text.typography import has_terminal

LONGEST_ACRONYM = 6
SENTENCE_WORDS = 4  # fewer, with no terminal, are a fragment, which needs no capital

_OPENING = rf"^[\pP {TAG}{SYMBOL}]*"
_NO_SMALL = r"(?:\P{Ll}|ß)*"
_STRESS = SPAN_START + CAPITALS + SPAN_END
_WITHOUT_TONOS = str.maketrans("άέήίόύώ", "αεηιουω")  # Greek capitals leave it out


class Style(enum.IntEnum):
    AS_TYPED = 0
    CAPITALS = 1
    TITLE = 2
    HEADLINE = 3  # Title Case with the short words small
    SMALL_START = 4
    CAPITAL_START = 5  # in a language whose training text has none


def _covers_every_word(styles: tf.Tensor) -> tf.Tensor:
    every_word = [int(style) for style in (Style.CAPITALS, Style.TITLE, Style.HEADLINE)]
    return tf.reduce_any(tf.equal(styles[:, None], every_word), 1)


class Casing(tf.Module):
    """One language's use of capitals. It works on skeletons, so spans keep their own."""

    def __init__(
        self, profile: Profile, copies_names: bool = False, respells: bool = False
    ) -> None:
        """`respells` says that its texts are translated into another script."""
        super().__init__()
        self._respells = respells and not profile.rare_words_capitalised
        self._profile, self._copies_names = profile, copies_names
        self._word = word_pattern(profile.letter_marks)
        forms = tf.constant(profile.words, tf.string)
        keys = [key.decode() for key in self._key(forms).numpy()]
        commonest_last = list(zip(keys, profile.words, strict=True))[::-1]
        usual = {key.translate(_WITHOUT_TONOS): word for key, word in commonest_last}
        usual |= dict(commonest_last) | {"": ""}
        self._usual = tf.lookup.StaticHashTable(
            tf.lookup.KeyValueTensorInitializer(list(usual), list(usual.values())), ""
        )

    def read(self, texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The texts as training would have had them, and each one's style. Unknown acronyms
        and names are marked as spans, and a word stressed by capitals gets one on each side."""

        def as_typed() -> tuple[tf.Tensor, tf.Tensor]:
            return texts, tf.zeros_like(texts, tf.int32)

        if not self._profile.has_case:
            return as_typed()
        if not self._profile.uses_capitals:
            unusual = ops.contains(texts, r"\p{Lu}")
        else:
            unusual = ops.contains(texts, r"\p{Lu}\pM*\p{Lu}|^\PL*\p{Ll}")
            unusual |= ~self._has_long_small_word(texts)
        if self._copies_names:
            capitalised = ops.find(texts, rf"\p{{Lu}}(?:{self._word})")
            unusual |= capitalised.count(~self._is_known(capitalised.spans)) > 0
            unusual |= ops.contains(texts, AFTER_TITLE)
        return ops.if_any(unusual, lambda: self._read(texts), as_typed)

    def write(self, texts: tf.Tensor, styles: tf.Tensor) -> tf.Tensor:
        styled = tf.not_equal(styles, Style.AS_TYPED) | ops.contains(texts, CAPITALS)
        return ops.if_any(styled, lambda: self._write(texts, styles), lambda: texts)

    def write_terms(self, terms: tf.Tensor, styles: tf.Tensor, opens: tf.Tensor) -> tf.Tensor:
        """A glossary's terms in their sentences' styles. `opens`: the term starts a sentence."""
        styles = tf.where(_covers_every_word(styles), styles, int(Style.AS_TYPED))
        if self._profile.capital_starts:
            opens &= tf.equal(styles, Style.AS_TYPED) & ~ops.matches(terms, r"\p{Ll}+\p{Lu}.*")
            styles = tf.where(opens, int(Style.CAPITAL_START), styles)
        return self.write(terms, styles)

    def _with_small_start(self, texts: tf.Tensor) -> tf.Tensor:
        """But for a first word that has a capital wherever it stands."""
        if not self._profile.has_case:
            return texts
        first = ops.find(texts, rf"{_OPENING}{self._word}")
        usual = self._usual_form(ops.rewrite(first.spans, (_OPENING, "")))
        unknown_stays = tf.equal(usual, "") & self._profile.rare_words_capitalised
        stays = ops.contains(usual, r"\p{Lu}") | unknown_stays
        stays |= ops.contains(first.spans, r"\pL\p{Lu}")
        return first.replaced(tf.where(stays, first.spans, self._lower(first.spans)))

    def _read(self, texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        profile, found = self._profile, ops.find(texts, self._word)
        words, length = found.spans, ops.characters(found.spans)
        usual = self._usual_form(words)
        known = tf.not_equal(usual, "")
        styles = self._styles(texts, found, usual)
        small = self._lower(words)
        guess = self._with_capital_start(small) if profile.rare_words_capitalised else small
        ordinary = tf.where(known, usual, guess)

        restyled = _covers_every_word(styles)
        small_start = tf.equal(styles, Style.SMALL_START)
        all_small = small_start & ~ops.contains(texts, r"\p{Lu}")
        in_capitals = ops.matches(words, rf"\p{{Lu}}{_NO_SMALL}\p{{Lu}}\pM*") & (words != usual)
        in_capitals &= tf.gather(tf.not_equal(styles, Style.CAPITALS), found.row)
        case_is_style = tf.gather(restyled | all_small, found.row)
        folded = case_is_style | (not profile.uses_capitals)
        # Two letters are as often an acronym as a word: "US", "IT".
        stressed = in_capitals & ~folded & (length > 2)
        read = tf.where(folded, ordinary, words)
        read = tf.where(stressed, tf.strings.join([_STRESS, ordinary, _STRESS]), read)
        marked = tf.strings.join([SPAN_START, words, SPAN_END])
        acronym = in_capitals & ~known & (length <= LONGEST_ACRONYM)
        read = tf.where(acronym, marked, read)
        if self._copies_names:
            read = mark_names(found, read, ~known & ~case_is_style, self._is_known, profile)
        seen = ops.matches(words, f"[{ranges(profile.characters + profile.apostrophes)}]*")
        texts = found.replaced(tf.where(seen, read, marked))
        if self._copies_names:
            texts = self._with_titled_names_marked(texts)
        texts = ops.rewrite(
            texts,
            (f"{_STRESS}([ ,-]*){_STRESS}", r"\1"),
            (rf"(\pL){SPAN_END} {SPAN_START}(\pL)", r"\1 \2"),
        )
        if profile.capital_starts:
            sentence = has_terminal(texts) | (found.count(length > 0) >= SENTENCE_WORDS)
            capital = sentence & (restyled | small_start | ops.matches(texts, f"{_STRESS}.*"))
            texts = tf.where(capital, self._with_capital_start(texts), texts)
        return texts, styles

    def _with_titled_names_marked(self, texts: tf.Tensor) -> tf.Tensor:
        """But for names that the network has learned to respell."""
        marking = (AFTER_TITLE, rf"\1{SPAN_START}\2{SPAN_END}")
        if not self._respells:
            return ops.rewrite(texts, marking)
        titled = ops.find(texts, AFTER_TITLE)
        names = ops.rewrite(titled.spans, (AFTER_TITLE, r"\2"))
        learned = self._usual_form(names) == names
        return titled.replaced(tf.where(learned, titled.spans, ops.rewrite(titled.spans, marking)))

    def _styles(self, texts: tf.Tensor, words: ops.Found, usual: tf.Tensor) -> tf.Tensor:
        capitals = ops.matches(texts, rf"{_NO_SMALL}\p{{Lu}}{_NO_SMALL}\p{{Lu}}{_NO_SMALL}")
        has_known_word = words.count(ops.characters(usual) > 1) > 0
        capitals &= has_known_word | ops.contains(texts, rf"(?:\pL\PL*){{{LONGEST_ACRONYM + 1}}}")

        raised = ops.matches(words.spans, r"\p{Lu}(?:\pM*\p{Ll}.*)?") & (words.place > 0)
        small_words = words.count(ops.matches(words.spans, r"\p{Ll}.*"))
        if self._profile.words:
            raised_words = words.count(raised & ops.matches(usual, r"\p{Ll}.*"))
            title = raised_words > tf.minimum(small_words, 1)
            title &= 3 * raised_words >= words.count(words.place > 0)  # else a list of names
        else:
            title = (words.count(raised) >= SENTENCE_WORDS - 1) & tf.equal(small_words, 0)
        title &= ~self._has_long_small_word(texts)

        if self._profile.capital_starts:
            start, letters = Style.SMALL_START, rf"{SMALL_LETTER}[\p{{Ll}}\pM]*(?:[^\pL\pM].*)?"
        else:
            start, letters = Style.CAPITAL_START, rf"{CAPITAL}.*"
        odd_start = ops.matches(texts, _OPENING + letters)
        odd_start &= self._profile.capital_starts or not self._profile.uses_capitals
        styles = tf.where(odd_start, int(start), int(Style.AS_TYPED))
        title_style = tf.where(small_words > 0, int(Style.HEADLINE), int(Style.TITLE))
        return tf.where(capitals, int(Style.CAPITALS), tf.where(title, title_style, styles))

    def _write(self, texts: tf.Tensor, styles: tf.Tensor) -> tf.Tensor:
        texts = tf.where(tf.equal(styles, Style.SMALL_START), self._with_small_start(texts), texts)
        first_letters = rf"(^|[ \p{{Ps}}\p{{Pi}}\p{{Pd}}\x22¿¡{TAG}])({SMALL_LETTER})"
        raised = rf"\1{CAPITALS}\2{CAPITALS}"
        long_words = (rf"{first_letters}([\pL\pM]{{3}})", rf"{raised}\3")
        for style, marked in {
            Style.CAPITALS: tf.strings.join([CAPITALS, texts]),
            Style.TITLE: ops.rewrite(texts, (first_letters, raised)),
            Style.HEADLINE: ops.rewrite(self._mark_start(texts), long_words),
            Style.CAPITAL_START: self._mark_start(texts),
        }.items():
            texts = tf.where(tf.equal(styles, style), marked, texts)
        parts = ops.split(texts, CAPITALS)
        return parts.joined(tf.where(parts.odd(), self._upper(parts.values), parts.values))

    def _has_long_small_word(self, texts: tf.Tensor) -> tf.Tensor:
        """Title Case may leave short ones small."""
        return ops.contains(texts, r"(?:^| )\p{Ll}{4}")

    def _mark_start(self, texts: tf.Tensor) -> tf.Tensor:
        return ops.rewrite(texts, (f"({_OPENING})({SMALL_LETTER})", rf"\1{CAPITALS}\2{CAPITALS}"))

    def _with_capital_start(self, texts: tf.Tensor) -> tf.Tensor:
        first = ops.find(texts, f"{_OPENING}(?:{_STRESS})?{SMALL_LETTER}")
        return first.replaced(self._upper(first.spans))

    def _usual_form(self, words: tf.Tensor) -> tf.Tensor:
        """Empty for an unknown word."""
        return self._usual.lookup(self._key(words))

    def _is_known(self, words: tf.Tensor) -> tf.Tensor:
        return self._usual_form(words) != ""

    def _key(self, words: tf.Tensor) -> tf.Tensor:
        """By way of capitals, in which "ß" is "SS"."""
        return self._lower(self._upper(words))

    def _upper(self, texts: tf.Tensor) -> tf.Tensor:
        if self._profile.dotless_i:
            texts = ops.rewrite(texts, ("i", "İ"))
        return tf.strings.upper(texts, "utf-8")

    def _lower(self, texts: tf.Tensor) -> tf.Tensor:
        if self._profile.dotless_i:
            texts = ops.rewrite(texts, ("I", "ı"))
        return tf.strings.lower(ops.rewrite(texts, ("İ", "i")), "utf-8")
