import tensorflow as tf

from tfpivot.data.tokens import FIRST_TAG, PAD
from tfpivot.decoding.interface import Stepped
from tfpivot.decoding.searcher import VALUES, Task
from tfpivot.decoding.values import SearchValues

# The network's own choice, whatever it repeats.
UNRULED = SearchValues(
    length_ratio=3,
    length_margin=10,
    extra_copies=999,
    extra_span=999,
    extra_times=999,
    letter_copies=999,
    length_penalty=0,
    repeat_penalty=0,
)


class Bigrams:
    """A network whose logits are a row of a table, chosen by the last token. Half of them come as
    the logit bias."""

    def __init__(self, size):
        self.table = tf.Variable(tf.zeros([size, size]))
        self.output_vectors = tf.eye(size)

    def start(self, source):
        return [], []

    def cache_shapes(self):
        return []

    def step(self, tokens, position, memory, cache):
        half = tf.gather(self.table, tokens) / 2
        return Stepped(half, [], half)


def traced(search):
    function = tf.function(
        lambda source, values: search(source, Task(FIRST_TAG, FIRST_TAG, values)),
        [tf.TensorSpec([None, None], tf.int32), VALUES],
        autograph=False,
    )
    return lambda source, values: function(source, tf.constant(values.vector()))


def words(tokens):
    return [row[row != PAD].tolist() for row in tokens.numpy()]
