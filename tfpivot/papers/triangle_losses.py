"""The E-step and M-step of Ren et al. (2018). X–Y is the rich pair and Z the rare language.

A row of a batch holds one generated pair (`source`, `target`, `weight`) and one true pair
(`true_source`, `true_target`), so every batch and every part of it is half and half.
"""

import numpy as np
import tensorflow as tf

from tfpivot.data.examples import Batch, Examples, lengths, select
from tfpivot.data.tokens import PAD
from tfpivot.networks.losses import token_losses
from tfpivot.networks.network import Network
from tfpivot.training.likelihood import Likelihood
from tfpivot.training.objective import Measures, Pass

KL_WEIGHT = 0.4  # at full weight, the two models come to agree by heeding their sources less


def half_and_half(generated: Examples, true: Examples) -> Examples:
    """Equally many of each, matched by length so that batches need little padding."""
    generated, true = (
        select(part, np.argsort(lengths(part["target"]), kind="stable"))
        for part in (generated, true)
    )
    return generated | {"true_source": true["source"], "true_target": true["target"]}


def log_probabilities(network: Network, states: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    return -token_losses(states, network.output_vectors(), labels).cross_entropy


def rewards(from_x: tf.Tensor, from_y: tf.Tensor) -> tf.Tensor:
    """Each token's log p(z|y) − log p(z|x), held constant."""
    return tf.stop_gradient(from_y - from_x)


def policy_gradient_losses(from_x: tf.Tensor, from_y: tf.Tensor) -> tf.Tensor:
    """The E-step as written: −r log p(z|x) for each sentence. For true samples z, its expected
    gradient is that of KL(p(z|x) ‖ p(z|y)); for the model's best guess it is biased against it."""
    return -tf.reduce_sum(rewards(from_x, from_y), 1) * tf.reduce_sum(from_x, 1)


def next_token_divergences(logits_x: tf.Tensor, logits_y: tf.Tensor) -> tf.Tensor:
    """Our E-step: the exact KL(p(z|y) ‖ p(z|x)) of the next token. It is zero where the models
    agree, however the prefix was chosen. Under the paper's order, two models that follow each
    other meet on a token that no text uses."""
    own, other = tf.nn.log_softmax(logits_x), tf.stop_gradient(tf.nn.log_softmax(logits_y))
    return tf.reduce_sum(tf.exp(other) * (other - own), -1)


class MStep(Likelihood):
    """Equations 6 and 8: the likelihood of generated pairs, beside true ones."""

    def target_tokens(self, batch: Batch) -> tf.Tensor:
        return super().target_tokens(batch) + tf.math.count_nonzero(batch["true_target"][:, 1:])

    def measure(self, batch: Batch, this: Pass) -> Measures:
        own = this.rows_of(batch)
        generated, true = tf.split(self.sentence_losses(*_both_halves(own), this), 2)
        total = tf.reduce_sum(generated * own["weight"] + true)
        return {"loss": total / tf.cast(self.target_tokens(batch), tf.float32)}


class EStep(MStep):
    """Equations 5 and 7: p(z|x) moves towards p(z|y), whose source is the batch's `other`."""

    measures = ("loss", "loss/divergence", "reward")

    def __init__(self, network: Network, guide: Network, kind: str, smoothing: float) -> None:
        super().__init__(network, smoothing)
        self.guide, self.kind = guide, kind

    def measure(self, batch: Batch, this: Pass) -> Measures:
        own = this.rows_of(batch)
        sources, targets = _both_halves(own)
        states, true_states = tf.split(
            self.network([sources, targets[:, :-1], this.seed], training=this.training), 2
        )
        previous, labels = own["target"][:, :-1], own["target"][:, 1:]
        states = states[:, : tf.shape(labels)[1]]
        guide_states = tf.stop_gradient(
            self.guide([own["other"], previous, this.seed], training=False)
        )
        from_x = log_probabilities(self.network, states, labels)
        from_y = log_probabilities(self.guide, guide_states, labels)
        if self.kind == "as_written":
            divergence = policy_gradient_losses(from_x, from_y)
        else:
            logits = _logits(self.network, states), _logits(self.guide, guide_states)
            divergence = KL_WEIGHT * tf.reduce_sum(
                tf.where(labels != PAD, next_token_divergences(*logits), 0.0), 1
            )
        tokens = tf.cast(self.target_tokens(batch), tf.float32)
        divergence = tf.reduce_sum(divergence * own["weight"]) / tokens
        true_labels = tf.split(targets, 2)[1][:, 1:]
        true = token_losses(
            true_states, self.network.output_vectors(), true_labels, self.smoothing
        ).cross_entropy
        generated_tokens = tf.math.count_nonzero(batch["target"][:, 1:], dtype=tf.float32)
        return {
            "loss": tf.reduce_sum(true) / tokens + divergence,
            "loss/divergence": divergence,
            "reward": tf.reduce_sum(rewards(from_x, from_y)) / generated_tokens,
        }


def _both_halves(batch: Batch) -> tuple[tf.Tensor, tf.Tensor]:
    """Sources and targets, the generated above the true: one pass is far cheaper than two."""

    def stacked(name: str) -> tf.Tensor:
        halves = batch[name], batch[f"true_{name}"]
        width = tf.maximum(*(tf.shape(half)[1] for half in halves))
        return tf.concat([tf.pad(h, [[0, 0], [0, width - tf.shape(h)[1]]]) for h in halves], 0)

    return stacked("source"), stacked("target")


def _logits(network: Network, states: tf.Tensor) -> tf.Tensor:
    return tf.tensordot(tf.cast(states, tf.float32), network.output_vectors(), [[2], [1]])
