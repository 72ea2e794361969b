"""Starting from the vocabulary and the weights of `training.init_from`."""

import logging
from collections import Counter
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from sentencepiece import SentencePieceProcessor, sentencepiece_model_pb2

from tfpivot.config import VocabularyConfig
from tfpivot.data.vocabulary import Subwords, Vocabularies, Vocabulary, Words
from tfpivot.errors import UserError
from tfpivot.networks.layers import is_token_table
from tfpivot.run.run_folder import RunFolder
from tfpivot.training.checkpoint import Checkpoint
from tfpivot.training.method import fixed_sample

log = logging.getLogger(__name__)

SAMPLE_SENTENCES = 50_000  # of those with a new letter
SMALLEST_VOCABULARY = 300  # bytes and reserved tokens alone take nearly this many


def with_new_letters(
    vocabularies: Vocabularies, texts: dict[str, list[str]], settings: VocabularyConfig
) -> Vocabularies:
    """Old tokens keep their ids. Without new ones, a letter would be spelt in bytes or lost."""
    extended: dict[str, Vocabulary] = {}
    for language in vocabularies.languages:
        if language not in extended:
            known = vocabularies[language]
            sharing = [other for other in vocabularies.languages if vocabularies[other] is known]
            own = [text for other in sharing for text in texts.get(other, [])]
            extended |= dict.fromkeys(sharing, _extended(known, own, settings))
    return Vocabularies(extended)


def start_from(earlier: RunFolder, weights: dict[str, keras.Variable]) -> None:
    stored, taken = Checkpoint.read(earlier.checkpoint).groups["weights"], 0
    for name, weight in weights.items():
        if (value := stored.get(name)) is None:
            continue
        if is_token_table(weight) or not weight.trainable:  # new tokens keep their own rows
            value = np.concatenate([value, weight.numpy()[len(value) :]])
        if value.shape == weight.shape:
            weight.assign(value)
            taken += 1
    if not taken:
        raise UserError(f"training.init_from: {earlier.path} has no network for these directions")
    log.info("Starting from %d of %d weight tensors of %s.", taken, len(weights), earlier.path)


def _extended(known: Vocabulary, texts: list[str], settings: VocabularyConfig) -> Vocabulary:
    words = Counter(word for text in texts for word in text.split())
    unknown_in = _finder_of_unknown_letters(known)
    counts: Counter[str] = Counter()
    for word, count in words.items():
        for letter in unknown_in(word):
            counts[letter] += count
    # As in a new vocabulary, a letter that is seen once gets no token.
    if not (letters := {letter for letter, count in counts.items() if count > 1}):
        return known
    share = counts.total() / sum(map(len, texts))
    size = SMALLEST_VOCABULARY + round(settings.size * share)
    sample = fixed_sample([t for t in texts if not letters.isdisjoint(t)], SAMPLE_SENTENCES)
    extend = _more_subwords if isinstance(known, Subwords) else _more_words
    extended = extend(known, sample, letters, settings.model_copy(update={"size": size}))
    log.info(
        "The vocabulary gains %d tokens for %d new letters, such as %s.",
        extended.size - known.size,
        len(letters),
        " ".join(sorted(letters, key=lambda letter: (-counts[letter], letter))[:5]),
    )
    return extended


def _finder_of_unknown_letters(known: Vocabulary) -> Callable[[str], str]:
    """In a word, since a capital is folded or not by the letter after it."""
    if not isinstance(known, Subwords):
        alphabet = set("".join(known.pieces()).lower())
        return lambda word: "".join(letter for letter in word.lower() if letter not in alphabet)
    tokens = SentencePieceProcessor(model_proto=known.model)
    as_bytes = set(filter(tokens.is_byte, range(known.size)))
    return lambda word: tokens.decode([n for n in tokens.encode(word) if n in as_bytes])


def _more_words(
    known: Vocabulary, texts: list[str], letters: set[str], settings: VocabularyConfig
) -> Vocabulary:
    learned = Words.learn(texts, [], (), settings).pieces()
    return Words(known.pieces() + [word for word in learned if letters & set(word.lower())])


def _parsed(model: bytes) -> Any:
    return sentencepiece_model_pb2.ModelProto.FromString(model)  # type: ignore[attr-defined]


def _more_subwords(
    known: Vocabulary, texts: list[str], letters: set[str], settings: VocabularyConfig
) -> Vocabulary:
    assert isinstance(known, Subwords)
    model = _parsed(known.model)
    old = {piece.piece for piece in model.pieces}
    # The old rules go on folding the old capitals; new ones are tokens of their own.
    unfolded = settings.model_copy(update={"fold_capitals": False})
    learned = _parsed(Subwords.learn(texts, [], (), unfolded).model)
    # BPE merges by score, so text without a new letter is cut as before.
    score = min(piece.score for piece in model.pieces)
    for piece in learned.pieces:
        is_new = piece.piece not in old and not letters.isdisjoint(piece.piece)
        if is_new and piece.type == piece.NORMAL:
            score -= 1
            model.pieces.add(piece=piece.piece, score=score)
    return Subwords(model.SerializeToString())
