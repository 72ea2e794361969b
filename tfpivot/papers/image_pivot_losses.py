"""Equations 1 to 5 of Nakayama and Nishida, as means over the batch."""

from dataclasses import dataclass
from typing import Any

import keras
import tensorflow as tf

from tfpivot.config import Config
from tfpivot.data.examples import Batch
from tfpivot.networks.losses import token_losses
from tfpivot.networks.network import Network
from tfpivot.training.devices import Part
from tfpivot.training.objective import Measures, Objective, Pass


def rank_losses(
    images: tf.Tensor, texts: tf.Tensor, pictures: tf.Tensor, margin: float
) -> tf.Tensor:
    """Equation 1 for each image. Its negatives are the batch's captions of other pictures."""
    similarity = tf.matmul(images, texts, transpose_b=True)
    hinges = tf.nn.relu(margin - tf.linalg.diag_part(similarity)[:, None] + similarity)
    return tf.reduce_sum(tf.where(pictures[:, None] != pictures, hinges, 0.0), 1)


def decoder_losses(
    network: Network, meanings: tf.Tensor, target: tf.Tensor, this: Pass, smoothing: float
) -> tf.Tensor:
    """Equations 2 and 4 for each description: cross-entropy over its length."""
    states = network.decoder([meanings, target[:, :-1], this.seed], training=this.training)
    losses = token_losses(states, network.output_vectors(), target[:, 1:], smoothing).cross_entropy
    return tf.reduce_sum(losses, 1) / tf.math.count_nonzero(target[:, 1:], 1, dtype=tf.float32)


def joint_loss(decoder_loss: tf.Tensor, encoder_loss: tf.Tensor, rank_weight: float) -> tf.Tensor:
    """Equation 5."""
    return decoder_loss + rank_weight * encoder_loss


@dataclass
class PivotModels:
    translator: Network  # the source encoder and the target decoder
    image_encoder: keras.Model
    target_encoder: keras.Model | None  # three-way only
    features: tf.Tensor

    @property
    def encoders(self) -> list[keras.Model]:
        every = [self.translator.encoder, self.image_encoder, self.target_encoder]
        return [encoder for encoder in every if encoder is not None]


class PivotLoss(Objective):
    """A batch holds captions of the `source` language and of the `target` language, and may hold
    target `text` with no pictures. Every part encodes all captions, so that negatives come from
    the global batch."""

    measures = ("loss", "loss/rank", "loss/decoder")
    splits_well = False

    def __init__(self, models: PivotModels, config: Config, encoders: bool, decoder: bool) -> None:
        super().__init__(models.encoders * encoders + [models.translator.decoder] * decoder)
        self.parts, self.trains_encoders, self.trains_decoder = models, encoders, decoder
        self.options, self.smoothing = config.image_pivot, config.training.label_smoothing

    def row_count(self, batch: Any) -> tf.Tensor:
        return tf.reduce_max([tf.shape(side["target"])[0] for side in batch.values()])

    def target_tokens(self, batch: Any) -> tf.Tensor:
        return tf.add_n([tf.math.count_nonzero(side["source"]) for side in batch.values()])

    def measure(self, batch: dict[str, Batch], this: Pass) -> Measures:
        parts, options = self.parts, self.options
        noisy = this.training and self.trains_encoders

        def encode(encoder: keras.Model, inputs: tf.Tensor) -> tf.Tensor:
            return encoder([inputs, this.seed], training=noisy)

        def images(side: Batch) -> tf.Tensor:
            return encode(parts.image_encoder, tf.gather(parts.features, side["picture"]))

        def ranked(side: Batch, pictures: tf.Tensor, texts: tf.Tensor) -> tf.Tensor:
            rows, weights = _own_rows(side, this.part)
            losses = rank_losses(pictures, texts, side["picture"], options.margin)
            return tf.reduce_sum(tf.gather(losses, rows) * weights)

        def decoded(side: Batch, meanings: tf.Tensor) -> tf.Tensor:
            rows, weights = _own_rows(side, this.part)
            own = tf.gather(meanings, rows), tf.gather(side["target"], rows)
            return tf.reduce_sum(
                decoder_losses(parts.translator, *own, this, self.smoothing) * weights
            )

        source, target = batch["source"], batch["target"]
        target_images = images(target)
        three_way = parts.target_encoder is not None
        target_texts = encode(parts.target_encoder, target["source"]) if three_way else None
        rank = decoder = tf.constant(0.0)
        if self.trains_encoders:
            rank += ranked(
                source, images(source), encode(parts.translator.encoder, source["source"])
            )
            if three_way:  # equation 3
                rank += ranked(target, target_images, target_texts)
        if self.trains_decoder:
            if options.decoder_inputs != "description":
                decoder += decoded(target, target_images)
            if "text" in batch:
                decoder += decoded(
                    batch["text"], encode(parts.target_encoder, batch["text"]["source"])
                )
            elif options.decoder_inputs != "image":
                decoder += decoded(target, target_texts)
        loss = joint_loss(decoder, rank, options.rank_weight if self.trains_decoder else 1.0)
        return {"loss": loss, "loss/rank": rank, "loss/decoder": decoder}


def _own_rows(side: Batch, part: Part) -> tuple[tf.Tensor, tf.Tensor]:
    """The sides of a batch may differ in size. Gives rows, and their weights in the side's mean."""
    count = tf.shape(side["target"])[0]
    weights = tf.cast(part.rows < count, tf.float32) / tf.cast(count, tf.float32)
    return tf.minimum(part.rows, count - 1), weights
