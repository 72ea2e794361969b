"""What a network offers a search, and what a search gives back."""

from types import SimpleNamespace
from typing import NamedTuple, Protocol

import tensorflow as tf

from tfpivot.decoding.values import VECTOR_FIELDS

Tensors = list[tf.Tensor]


class Values(SimpleNamespace):
    """`SearchValues` inside the graph: each is a float32 scalar."""

    def __init__(self, vector: tf.Tensor | list[float], **chosen: float) -> None:
        numbers = tf.unstack(tf.convert_to_tensor(vector, tf.float32), len(VECTOR_FIELDS))
        fixed = {name: tf.constant(float(number)) for name, number in chosen.items()}
        super().__init__(**dict(zip(VECTOR_FIELDS, numbers, strict=True)) | fixed)


class Stepped(NamedTuple):
    states: tf.Tensor  # [hypotheses, width]
    cache: Tensors
    logit_bias: tf.Tensor | None = None  # [hypotheses, vocabulary], added to the logits


class StepDecoder(Protocol):
    """Decodes one token at a time.

    `memory` has a row per sentence and is never copied per beam. `cache` has a row per
    hypothesis; a sentence's hypotheses are adjacent, and all sentences have equally many.
    """

    output_vectors: tf.Tensor  # [vocabulary, width]: logits are states times these

    def start(self, source: tf.Tensor) -> tuple[Tensors, Tensors]:
        """The memory, and the cache of one empty hypothesis per sentence."""

    def step(
        self, tokens: tf.Tensor, position: tf.Tensor, memory: Tensors, cache: Tensors
    ) -> tuple[tf.Tensor, Tensors] | Stepped:
        """The states that predict the token after `tokens`, and the new cache."""

    def cache_shapes(self) -> list[tf.TensorShape]:
        """What stays fixed in each cache tensor from step to step."""


class Candidates(NamedTuple):
    """Each field is [sentences, candidates, ...]."""

    tokens: tf.Tensor  # padded, with neither the tag nor END
    totals: tf.Tensor  # log p, less the penalties of the rules; -inf for no candidate
    cut: tf.Tensor  # whether the length limit ended it


class Found(NamedTuple):
    """Each field is [sentences, alternatives, ...], best first."""

    tokens: tf.Tensor  # with no tag, ending in END, and padded
    scores: tf.Tensor  # see `scores.score`; -inf where no alternative was found
    cut: tf.Tensor  # whether the length limit ended the search
    confidence: tf.Tensor  # the mean log-probability of its tokens, less penalties for repeats
