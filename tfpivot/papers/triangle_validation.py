"""Judging a triangle's translators, and showing what the E-step sees."""

import numpy as np
import tensorflow as tf

from tfpivot.corpus.contents import signature_name
from tfpivot.corpus.triangle import Corners
from tfpivot.data.examples import lengths
from tfpivot.papers.triangle_losses import log_probabilities, rewards
from tfpivot.papers.triangle_pairs import TrianglePairs
from tfpivot.training.method import SAMPLES, Method
from tfpivot.training.stage import Round, Validation


def validate_triangle(method: Method, corners: Corners) -> Validation:
    """The mean chrF of the rare directions."""
    result, dev = method.score_dev(corners.rare), method.corpus.dev
    if not method.config.network.shared:
        result.by_model = {
            method.networks[d].name: result.values[f"dev/chrf/{signature_name(d)}"]
            for d in corners.rare
            if dev.pairs(d)
        }
    return result


def reward_samples(method: Method, pairs: TrianglePairs) -> list[str]:
    """Each token of a few z′ with its reward, as in the paper's case study."""
    x, y, z = pairs.corners
    batch, _ = pairs.weighted(pairs.bridged((x, y), Round(0, 0, 0.0), SAMPLES))
    previous, labels = tf.constant(batch["target"][:, :-1]), tf.constant(batch["target"][:, 1:])

    def given(language: str, source: np.ndarray) -> tf.Tensor:
        network = method.networks[language, z]
        return log_probabilities(
            network, network([tf.constant(source), previous, tf.zeros([1], tf.int64)]), labels
        )

    earned = rewards(given(x, batch["source"]), given(y, batch["other"])).numpy()
    pieces, lines = method.job.vocabularies[z].pieces(), []
    sources = method.job.vocabularies[x].texts(batch["source"])
    for text, ids, values, length in zip(
        sources, labels.numpy(), earned, lengths(labels), strict=True
    ):
        scored = zip(ids[:length], values, strict=False)
        lines += [text, " ".join(f"{pieces[n]}({value:+.2f})" for n, value in scored), ""]
    return lines
