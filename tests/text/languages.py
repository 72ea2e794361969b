"""Small made-up corpora, and a way to put any Python function in the network's place."""

import tensorflow as tf

from tfpivot.text.processor import TextProcessor
from tfpivot.text.profile import Profile

MOST_TOKENS = 120

ENGLISH = Profile.learn(
    [
        "The quick brown fox jumps over the lazy dog.",
        "A dog runs in the park, and a cat sleeps.",
        'The girl says "hello" to Anna.',
        "Does the girl's dog see a red ball?",
        "The vet comes at approx. noon (or later); we wait: all day!",
        "We saw the well-known dog on TV.",
        "The answer is plan B.",
    ]
    * 3
)
GERMAN = Profile.learn(
    [
        "Der Hund läuft über die Straße.",
        "Die Katze sagt „ja“ zur Maus.",
        "Sie mag Quiz, Lied, Turm, Ball.",
    ]
)
CHINESE = Profile.learn(["狗在跑。", "猫在睡觉，我有个球。"])


def processor(source=ENGLISH, target=ENGLISH, with_slots=True, mark_terms=None):
    """Each byte counts as a token, as in the worst vocabulary."""
    return TextProcessor(source, target, tf.strings.length, MOST_TOKENS, with_slots, mark_terms)


def strings(tensor):
    return [text.decode() for text in tensor.numpy()]


def read(processor, text):
    return strings(processor.read(tf.constant([text])).clean)


def translate_all(processor, texts, *networks):
    """For each text, its translation by each network."""
    reading = processor.read(tf.constant(texts, tf.string))
    written = [[network(clean) for network in networks] for clean in strings(reading.clean)]
    sentences = processor.restore(
        tf.constant(written, tf.string, [len(written), len(networks)]), reading
    )
    return [strings(row) for row in processor.join(sentences, reading)]


def translate(processor, text, network=str):
    if isinstance(network, str):
        return translate(processor, text, lambda _: network)
    return translate_all(processor, [text], network)[0][0]
