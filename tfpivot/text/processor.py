"""Everything that happens to a text before and after the search, as graph ops."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from tfpivot.text import filling, layout, marks, ops, placing, typography
from tfpivot.text.casing import Casing, Style
from tfpivot.text.characters import QUOTES
from tfpivot.text.profile import Profile
from tfpivot.text.slots import SLOTS
from tfpivot.text.slotting import Slotted, give_slots
from tfpivot.text.span_patterns import PLACEHOLDER_HINT, span_pattern

TensorFunction = Callable[[tf.Tensor], tf.Tensor]

SHORTEST_CUT = 4  # characters

_NO_WORD = r"[^\pL\pN]*"


class Sentences(NamedTuple):
    typed: tf.Tensor
    needs_search: tf.Tensor  # not if spans are all there is
    has_terms: tf.Tensor
    styles: tf.Tensor
    slotted: Slotted


class Pieces(NamedTuple):
    """The texts, cut up so that no piece holds more than one sentence."""

    text_of: tf.Tensor
    before: tf.Tensor
    after: tf.Tensor
    with_sentence: tf.Tensor  # [sentences, 1]: the piece that each sentence is in


class Reading(NamedTuple):
    texts: tf.Tensor
    pieces: Pieces
    sentences: Sentences
    text_of: tf.Tensor
    """For each sentence."""
    clean: tf.Tensor
    """What the network reads of each sentence."""

    @property
    def typed(self) -> tf.Tensor:
        return self.sentences.typed

    @property
    def needs_search(self) -> tf.Tensor:
        return self.sentences.needs_search


def _vector(dtype: tf.DType, *inner: int) -> tf.TensorSpec:
    return tf.TensorSpec([None, *inner], dtype)


_STRINGS, _INTEGERS, _TABLE = _vector(tf.string), _vector(tf.int32), _vector(tf.string, len(SLOTS))
_BOOLEANS = _vector(tf.bool)
_SENTENCES = Sentences(
    _STRINGS,
    _BOOLEANS,
    _BOOLEANS,
    _INTEGERS,
    Slotted(_STRINGS, _STRINGS, _INTEGERS, *3 * [_TABLE]),
)
_PIECES = Pieces(_INTEGERS, _STRINGS, _STRINGS, _vector(tf.int64, 1))
_ALTERNATIVES = tf.TensorSpec([None, None], tf.string)


class TextProcessor(tf.Module):
    """For one direction. Call `read`, translate its `clean` sentences, then `restore` and `join`.

    `mark_terms` may replace words of a sentence by TERM_START, their translation and TERM_END.
    """

    def __init__(
        self,
        source: Profile,
        target: Profile,
        count_tokens: TensorFunction,
        most_tokens: int,
        with_slots: bool,
        mark_terms: TensorFunction | None = None,
    ) -> None:
        super().__init__()
        self._source, self._target = source, target
        self._count_tokens, self._most_tokens = count_tokens, most_tokens
        self._with_slots, self._mark_terms = with_slots, mark_terms
        # Also into another script: a small network drops a new name more often than it respells it.
        self._source_case = Casing(
            source, copies_names=source.script != "", respells=source.script != target.script
        )
        self._target_case = Casing(target)
        # In a closure, so that saving the module does not save each of them once more.
        read = tf.function(self._read, [_STRINGS], autograph=False)
        restore = tf.function(self._restore, [_ALTERNATIVES, _SENTENCES], autograph=False)
        self._traced_read, self._traced_restore = (lambda *x: read(*x)), (lambda *x: restore(*x))

    def read(self, texts: tf.Tensor) -> Reading:
        return self._traced_read(texts)

    def restore(self, translations: tf.Tensor, reading: Reading) -> tf.Tensor:
        """The network's [sentences, alternatives], with each sentence's spans and style."""
        return self._traced_restore(translations, reading.sentences)

    def join(self, sentences: tf.Tensor, reading: Reading) -> tf.Tensor:
        """[sentences, alternatives] to [texts, alternatives], in the texts' own layout."""
        pieces, count = reading.pieces, tf.size(reading.texts)
        empty = tf.fill([tf.size(pieces.before), tf.shape(sentences)[1]], "")
        placed = tf.tensor_scatter_nd_update(empty, pieces.with_sentence, sentences)
        texts = layout.join(pieces.before, placed, pieces.after, pieces.text_of, count)
        sentence_counts = tf.math.unsorted_segment_sum(
            tf.ones_like(reading.text_of), reading.text_of, count
        )
        return tf.where(sentence_counts[:, None] > 0, texts, reading.texts[:, None])

    def _read(self, texts: tf.Tensor) -> Reading:
        skeletons, spans = layout.cut_into_sentences(texts, self._source)

        def cut(_: tf.Tensor, skeletons: tf.Tensor, pieces: Pieces, __: Sentences) -> tuple:
            parts = ops.split(skeletons, marks.CUT)
            framed = ops.show(layout.frame(parts.values, self._source), spans)
            before, typed, after = tf.unstack(tf.reshape(framed, [-1, 3]), axis=1)
            with_sentence = tf.where(typed != "")
            sentences = self._prepare(tf.gather_nd(typed, with_sentence))
            long = tf.gather_nd(parts.values, with_sentence)
            too_long = self._too_long(sentences) & (ops.characters(long) >= SHORTEST_CUT)

            def halved() -> tf.Tensor:
                halves = layout.halve(long[too_long])
                return tf.tensor_scatter_nd_update(parts.values, with_sentence[too_long], halves)

            skeletons = ops.if_any(too_long, halved, lambda: parts.values)
            pieces = Pieces(tf.gather(pieces.text_of, parts.row), before, after, with_sentence)
            return tf.reduce_any(too_long), skeletons, pieces, sentences

        # The first round finds the sentences. Only one that is too long calls for another.
        pieces, sentences = tf.nest.map_structure(
            lambda spec: tf.zeros([0, *spec.shape[1:]], spec.dtype), (_PIECES, _SENTENCES)
        )
        _, _, pieces, sentences = tf.while_loop(
            lambda again, *_: again,
            cut,
            (True, skeletons, pieces._replace(text_of=tf.range(tf.size(texts))), sentences),
            shape_invariants=(tf.TensorSpec([], tf.bool), _STRINGS, _PIECES, _SENTENCES),
        )
        text_of = tf.gather_nd(pieces.text_of, pieces.with_sentence)
        clean = tf.where(sentences.needs_search, sentences.slotted.clean, "")
        return Reading(texts, pieces, sentences, text_of, clean)

    def _prepare(self, typed: tf.Tensor) -> Sentences:
        pattern = span_pattern(self._source.letter_marks)
        found, kinds = ops.find_protected(typed, pattern)
        spans = found.spans
        if self._mark_terms:
            # A term may hold a number, so plain ones are hidden only once the terms are marked.
            plain = ops.is_one_of(kinds, marks.NUMBERS) & ops.matches(spans, "[A-Z0-9.,-]+")
            skeletons = found.replaced(tf.where(plain, spans, kinds))
            marked = self._mark_terms(typography.as_in_training(skeletons, self._source))
            found, kinds = ops.find_protected(marked, pattern)
            spans = ops.show(found.spans, spans[~plain])
            spans = ops.rewrite(spans, (f"[{marks.TERM_START}{marks.TERM_END}]", ""))
            skeletons = found.replaced(kinds)
        else:
            skeletons = typography.as_in_training(found.replaced(kinds), self._source)
        skeletons, styles = self._source_case.read(skeletons)
        slotted = give_slots(skeletons, spans, self._source, self._with_slots)
        needs_search = ops.contains(slotted.sentences, r"\pL")
        return Sentences(typed, needs_search, ops.contains(skeletons, marks.TERM), styles, slotted)

    def _too_long(self, sentences: Sentences) -> tf.Tensor:
        clean = sentences.slotted.clean
        too_long = self._count_tokens(clean) > self._most_tokens
        if self._source.longest:
            too_long |= ops.characters(clean) > self._source.longest
        return (too_long & sentences.needs_search) | (sentences.slotted.counts > len(SLOTS))

    def _restore(self, translations: tf.Tensor, sentences: Sentences) -> tf.Tensor:
        shape = tf.shape(translations)
        sentence_of = tf.range(tf.size(translations)) // shape[1]
        typed, needs_search, has_terms, styles, source = tf.nest.map_structure(
            lambda each: tf.gather(each, sentence_of), sentences
        )
        texts = typography.normalise(tf.reshape(translations, [-1]))
        texts = tf.where(needs_search, texts, source.sentences)
        if self._source.ends_with_terminal:
            texts = typography.without_added_stop(texts, source.sentences)
        eventful = (source.counts > 0) | tf.not_equal(styles, Style.AS_TYPED)
        eventful |= ops.contains(texts, PLACEHOLDER_HINT) | ops.matches(texts, _NO_WORD)
        eventful |= ops.contains(source.sentences, f"[{QUOTES}]")

        def finish() -> tf.Tensor:
            pattern = span_pattern(self._target.letter_marks)
            anchored = source._replace(
                anchors=tf.where(needs_search[:, None], source.anchors, SLOTS)
            )
            settled, missing = filling.settle_slots(texts, anchored, pattern, self._with_slots)
            whole = ops.if_any(
                missing,
                lambda: placing.insert_slots(settled, source.sentences, missing),
                lambda: settled,
            )
            skeletons, spans = filling.hide_fillings(whole, source)
            if quotes := self._target.quotes or self._source.quotes:
                skeletons = placing.restore_quotes(skeletons, source.sentences, quotes)
            if self._mark_terms:
                spans = self._styled_terms(skeletons, spans, styles, source)
            filled = ops.show(self._target_case.write(skeletons, styles), spans)
            # Better the sentence untranslated than lost.
            lost = ops.matches(settled, _NO_WORD) & (needs_search | ~has_terms)
            return tf.where(lost, typed, filled)

        return tf.reshape(ops.if_any(eventful, finish, lambda: texts), shape)

    def _styled_terms(
        self, skeletons: tf.Tensor, spans: tf.Tensor, styles: tf.Tensor, source: Slotted
    ) -> tf.Tensor:
        hidden = ops.find(skeletons, f"[{marks.HIDDEN}]")
        opening = ops.matches(skeletons, rf"\pP*{marks.TERM}.*")
        opening &= typography.has_terminal(source.sentences) & (styles != Style.SMALL_START)
        opens = tf.gather(opening, hidden.row) & tf.equal(hidden.place, 0)
        styled = self._target_case.write_terms(spans, tf.gather(styles, hidden.row), opens)
        return tf.where(tf.equal(hidden.spans, marks.TERM), styled, spans)
