"""Text to token ids and back, as graph ops, so that training and the export cannot differ."""

import base64
import hashlib
import io
import json
import logging
import math
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import sentencepiece
import tensorflow as tf
import tensorflow_text as tf_text

from tfpivot.config import VocabularyConfig
from tfpivot.corpus.lookalikes import respellings
from tfpivot.data.capitals import Rules, capital_rules
from tfpivot.data.tokens import END, FIRST_TAG, PAD, UNKNOWN
from tfpivot.text.slots import SLOTS

log = logging.getLogger(__name__)

# Of each language's text. Less leaves out common words, and more barely changes a vocabulary.
LEAST_SAMPLE_BYTES, MOST_SAMPLE_BYTES = 1_000_000, 20_000_000
BYTE_TOKENS = 256
COUNTED_AT_ONCE = 20_000  # sentences


class Vocabulary(tf.Module):
    size: int

    def encode(self, texts: tf.Tensor) -> tf.RaggedTensor:
        raise NotImplementedError

    def decode(self, ids: tf.RaggedTensor) -> tf.Tensor:
        raise NotImplementedError

    def pieces(self) -> list[str]:
        raise NotImplementedError

    def slot_ids(self) -> list[int]:
        """The token of each slot, in order. Empty if the vocabulary was learned without them."""
        ids = {piece: n for n, piece in enumerate(self.pieces())}
        return [ids[slot] for slot in SLOTS if slot in ids]

    def slot_words(self) -> list[list[int]]:
        """The tokens of each slot as a word of its own, to put in the place of a word's tokens."""
        slots = SLOTS[: len(self.slot_ids())]
        return self.encode(tf.constant(slots, tf.string)).to_list()

    def ids(self, texts: Sequence[str], tag: int | None = None) -> np.ndarray:
        """A padded row per text: the tag, if given, its tokens and END."""
        return framed(self.encode(tf.constant(list(texts), tf.string)), tag).numpy()

    def texts(self, ids: np.ndarray) -> list[str]:
        """The inverse of `ids`, for rows without a tag."""
        return [text.decode() for text in self.decode(unframed(tf.constant(ids))).numpy()]


def framed(ids: tf.RaggedTensor, tag: int | None = None) -> tf.Tensor:
    lengths = tf.cast(ids.row_lengths(), tf.int32)
    padded = tf.pad(ids.to_tensor(PAD), [[0, 0], [0, 1]])
    padded += tf.one_hot(lengths, tf.shape(padded)[1], END, 0)
    return padded if tag is None else tf.pad(padded, [[0, 0], [1, 0]], constant_values=tag)


def unframed(ids: tf.Tensor) -> tf.RaggedTensor:
    real = ids > END
    return tf.RaggedTensor.from_row_lengths(
        ids[real], tf.math.count_nonzero(real, 1), validate=False
    )


class Subwords(Vocabulary):
    def __init__(self, model: bytes) -> None:
        super().__init__()
        self.model = model
        self.size = sentencepiece.SentencePieceProcessor(model_proto=model).get_piece_size()
        # A loaded SavedModel shares one resource among all nodes of the same name.
        name = f"sentencepiece_{hashlib.sha256(model).hexdigest()[:16]}"
        self._tokenizer = tf_text.SentencepieceTokenizer(model, name=name)

    def encode(self, texts: tf.Tensor) -> tf.RaggedTensor:
        return self._tokenizer.tokenize(texts)

    def decode(self, ids: tf.RaggedTensor) -> tf.Tensor:
        return self._tokenizer.detokenize(ids)

    def pieces(self) -> list[str]:
        processor = sentencepiece.SentencePieceProcessor(model_proto=self.model)
        return processor.id_to_piece(list(range(self.size)))

    @classmethod
    def learn(
        cls, texts: list[str], tags: list[str], slots: Sequence[str], settings: VocabularyConfig
    ) -> "Subwords":
        size, counts = settings.size, _character_counts(texts)
        # A letter seen once is spelt in bytes, which also gives the byte tokens some training.
        letters, alphabet = int(np.count_nonzero(counts)), int(np.count_nonzero(counts > 1))
        coverage = 1 - (letters - alphabet) / int(counts.sum())
        reserved = FIRST_TAG + len(tags) + len(slots) + BYTE_TOKENS
        # Text comes normalised. With no rule at all, the op prints a notice at every load.
        reading, respelt = {"\xa0": " "}, respellings(texts)
        rules = {"normalization_rule_tsv": reading}
        if settings.fold_capitals:
            folding, rules["denormalization_rule_tsv"] = capital_rules([*texts, *respelt.values()])
            reading |= folding
        reading |= {typed: reading.get(meant, meant) for typed, meant in respelt.items()}
        model = io.BytesIO()
        with tempfile.TemporaryDirectory() as folder:
            rule_files: dict[str, Any] = {
                name: _rule_file(Path(folder, name), table) for name, table in rules.items()
            }
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter(texts),
                model_writer=model,
                model_type="bpe",
                vocab_size=max(size, reserved + letters + alphabet + 1),
                hard_vocab_limit=False,
                character_coverage=max(coverage, 0.98),
                byte_fallback=True,
                split_digits=True,
                max_sentence_length=1 << 16,
                pad_id=PAD,
                eos_id=END,
                unk_id=UNKNOWN,
                bos_id=-1,
                control_symbols=tags,
                user_defined_symbols=list(slots),
                minloglevel=2,
                **rule_files,
            )
        vocabulary = cls(model.getvalue())
        if vocabulary.size < size:
            log.info(
                "The text is small: the vocabulary has %d tokens, not %d.", vocabulary.size, size
            )
        return vocabulary


def _batches(texts: list[str]) -> Iterator[list[str]]:
    for start in range(0, len(texts), COUNTED_AT_ONCE):
        yield texts[start : start + COUNTED_AT_ONCE]


def _character_counts(texts: list[str]) -> np.ndarray:
    """By code point."""
    counts = np.zeros(sys.maxunicode + 1, np.int64)
    for batch in _batches(texts):
        codes = np.frombuffer("".join(batch).encode("utf-32-le"), np.uint32)
        counts += np.bincount(codes, minlength=len(counts))
    return counts


def _rule_file(path: Path, rules: Rules) -> str:
    def codes(text: str) -> str:
        return " ".join(f"{ord(character):X}" for character in text)

    path.write_text("".join(f"{codes(old)}\t{codes(new)}\n" for old, new in rules.items()))
    return str(path)


def _split_words(texts: tf.Tensor) -> tf.RaggedTensor:
    word_or_mark = r"[\pL\pM\pN]+(?:[-'’\x{200C}\x{200D}][\pL\pM\pN]+)*|\S"
    return tf.strings.split(tf.strings.regex_replace(texts, word_or_mark, r" \0 "))


class Words(Vocabulary):
    """Whole words, read without case and written in their usual case."""

    def __init__(self, words: list[str]) -> None:
        super().__init__()
        self.size = len(words)
        self._words = tf.constant(words)
        lowered = tf.strings.lower(self._words, "utf-8")
        self._table = tf.lookup.StaticHashTable(
            tf.lookup.KeyValueTensorInitializer(lowered, tf.range(self.size)), UNKNOWN
        )

    def encode(self, texts: tf.Tensor) -> tf.RaggedTensor:
        words = _split_words(tf.strings.lower(texts, "utf-8"))
        return words.with_values(self._table.lookup(words.values))

    def decode(self, ids: tf.RaggedTensor) -> tf.Tensor:
        texts = tf.strings.reduce_join(tf.gather(self._words, ids), 1, separator=" ")
        texts = tf.strings.regex_replace(texts, r" ([.,;:!?%\p{Pe}])|(\p{Ps}) ", r"\1\2")
        first = tf.strings.upper(tf.strings.regex_replace(texts, r"^(.).*", r"\1"), "utf-8")
        return first + tf.strings.regex_replace(texts, "^.", "", replace_global=False)

    def pieces(self) -> list[str]:
        return [word.decode() for word in self._words.numpy()]

    @classmethod
    def learn(
        cls, texts: list[str], tags: list[str], slots: Sequence[str], settings: VocabularyConfig
    ) -> "Words":
        counts: Counter[bytes] = Counter()
        forms: Counter[tuple[bytes, bytes]] = Counter()
        for batch in _batches(texts):
            split = _split_words(tf.constant(batch))
            lowered = tf.strings.lower(split.values, "utf-8").numpy()
            # A sentence's first word says little about its usual case.
            inner = ~np.isin(np.arange(len(lowered)), split.row_starts().numpy())
            counts.update(lowered)
            forms.update(zip(lowered[inner], split.values.numpy()[inner], strict=True))
        for slot in SLOTS:
            del counts[slot.encode()]
        usual = dict(pair for pair, _ in reversed(forms.most_common()))
        reserved = ["<pad>", "</s>", "<unk>", *tags, *slots]
        common = counts.most_common(settings.size - len(reserved))
        kept = [usual.get(word, word).decode() for word, n in common if n >= settings.min_count]
        return cls(reserved + kept)


class Vocabularies:
    """A vocabulary for each language. For a Transformer they are all the same one."""

    def __init__(self, by_language: dict[str, Vocabulary]) -> None:
        self._by_language = by_language
        self.languages = sorted(by_language)
        self.tags = [FIRST_TAG + n for n in range(len(self.languages))]

    def __getitem__(self, language: str) -> Vocabulary:
        return self._by_language[language]

    def tag(self, language: str) -> int:
        return self.tags[self.languages.index(language)]

    @classmethod
    def learn(
        cls,
        texts: Mapping[str, list[str]],
        settings: VocabularyConfig,
        joint: bool,
        with_slots: bool = True,
    ) -> "Vocabularies":
        """`with_slots` promises that training will teach the network to copy them."""
        slots = SLOTS if with_slots else ()
        languages = sorted(texts)
        tags = [f"<{language}>" for language in languages]

        def learn_one(of: list[str]) -> Vocabulary:
            if settings.kind == "words":
                everything = [text for name in of for text in texts[name]]
                return Words.learn(everything, tags, slots, settings)
            sample = list(_balanced([texts[name] for name in of]))
            return Subwords.learn(sample, tags, slots, settings)

        if joint:
            return cls(dict.fromkeys(languages, learn_one(languages)))
        return cls({language: learn_one([language]) for language in languages})

    def to_json(self) -> str:
        groups: dict[int, dict[str, Any]] = {}
        for language in self.languages:
            vocabulary = self[language]
            if isinstance(vocabulary, Subwords):
                stored: dict[str, Any] = {
                    "sentencepiece": base64.b64encode(vocabulary.model).decode()
                }
            else:
                stored = {"words": vocabulary.pieces()}
            groups.setdefault(id(vocabulary), {"languages": [], **stored})["languages"].append(
                language
            )
        return json.dumps({"format": 1, "vocabularies": list(groups.values())}, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> "Vocabularies":
        by_language: dict[str, Vocabulary] = {}
        for group in json.loads(text)["vocabularies"]:
            vocabulary: Vocabulary = (
                Words(group["words"])
                if "words" in group
                else Subwords(base64.b64decode(group["sentencepiece"]))
            )
            by_language |= dict.fromkeys(group["languages"], vocabulary)
        return cls(by_language)


def _balanced(corpora: list[list[str]]) -> Iterator[str]:
    """Samples that keep a rich language from crowding a rare one out of the vocabulary."""
    sizes = [sum(len(text.encode()) for text in texts) for texts in corpora]
    most = min(MOST_SAMPLE_BYTES, max(LEAST_SAMPLE_BYTES, min(sizes)))
    for texts, size in zip(corpora, sizes, strict=True):
        count = math.ceil(len(texts) * most / max(size, most))
        yield from random.Random(0).sample(texts, count) if size > most else texts
