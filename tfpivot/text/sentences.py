"""Raw text to clean sentences and back, as graph ops."""

import tensorflow as tf
import tensorflow_text as tf_text

_INVISIBLE = r"[\x00-\x08\x0e-\x1f\x7f-\x{84}\x{86}-\x{9f}\x{feff}]"
_SPACE = r"[\pZ\t-\r\x{85}]+"
_CLOSERS = r"""["'\p{Pe}\p{Pf}\p{Pi}]*"""
_OPENERS = r"""["'¿¡\p{Ps}\p{Pi}\p{Pf}]*"""
_SHORT_FORMS = r"\p{Lu}\p{Ll}?|Mrs|Mme|Sra|Dra|Prof|\p{Ll}|\pN{1,2}"


def normalise(texts: tf.Tensor) -> tf.Tensor:
    """The twin of `corpus.text.normalise`."""
    texts = tf.strings.regex_replace(tf.strings.regex_replace(texts, _INVISIBLE, ""), _SPACE, " ")
    return tf_text.normalize_utf8(tf.strings.strip(texts), "NFC")


def split_sentences(texts: tf.Tensor) -> tf.RaggedTensor:
    """Each normalised text's sentences; an empty text has none."""
    marked = tf.strings.regex_replace(
        texts, rf"([.!?…؟।۔።]{_CLOSERS}) ({_OPENERS}[\p{{Lu}}\p{{Lo}}])", "\\1\n\\2"
    )
    marked = tf.strings.regex_replace(marked, r"([。！？]+[\p{Pe}\p{Pf}]*) ?", "\\1\n")
    # "Dr.", "J." and "3." end no sentence. Twice, since neighbouring matches overlap.
    for _ in range(2):
        marked = tf.strings.regex_replace(marked, rf"(^|[\s.(])({_SHORT_FORMS})\.\n", r"\1\2. ")
    sentences = tf.strings.split(marked, "\n")
    return tf.ragged.boolean_mask(sentences, sentences.with_values(sentences.values != ""))


def join_sentences(sentences: tf.Tensor, text_of: tf.Tensor, text_count: tf.Tensor) -> tf.Tensor:
    joined = tf.strings.unsorted_segment_join(sentences, text_of, text_count, " ")
    # Byte tokens can spell a line break, and a translation is always one line.
    return normalise(tf.strings.regex_replace(joined, "([。！？]) ", r"\1"))
