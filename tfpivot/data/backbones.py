"""What turns pictures into vectors: a keras-hub preset, or the built-in `pixels` descriptor."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image

from tfpivot import runtime
from tfpivot.errors import UserError

DEFAULT_BACKBONE = "hf://facebook/dinov2-small"
PIXELS = "pixels"

_PRESET_SIDE = 224
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)

_PIXELS_SIDE = 96
_COLOUR_LEVELS = 4
_ORIENTATIONS = 16


@dataclass(frozen=True)
class Backbone:
    side: int
    encode: Callable[[np.ndarray], np.ndarray]  # uint8 [n, side, side, 3] to float32 [n, width]

    def fit(self, photo: Image.Image) -> np.ndarray:
        """The whole photo, uncropped, at the size that `encode` takes."""
        return np.asarray(photo.resize((self.side, self.side), Image.Resampling.BILINEAR))


def load_backbone(name: str) -> Backbone:
    if name == PIXELS:
        return Backbone(_PIXELS_SIDE, lambda batch: np.stack([_histograms(one) for one in batch]))
    return _load_preset(name)


def _load_preset(preset: str) -> Backbone:
    runtime.start_tensorflow()
    import keras_hub
    import tensorflow as tf

    try:
        network = keras_hub.models.Backbone.from_preset(
            preset, image_shape=(_PRESET_SIDE, _PRESET_SIDE, 3)
        )
    except Exception as error:  # each hub's client has exceptions of its own
        raise UserError(
            f"Cannot load the backbone {preset!r}: {error}\nCheck the name and the network "
            f"connection. It must be a DINOv2 or ResNet preset, such as {DEFAULT_BACKBONE}."
        ) from error
    # Other families scale their input differently, and would give poor vectors without complaint.
    has_tokens = isinstance(network, keras_hub.models.DINOV2Backbone)
    if not has_tokens and not isinstance(network, keras_hub.models.ResNetBackbone):
        raise UserError(
            f"The backbone {preset!r} is a {type(network).__name__}. Name a DINOv2 or ResNet "
            "preset, or bring this network's vectors as an .npz of `names` and `features`."
        )

    @tf.function(input_signature=[tf.TensorSpec([None, _PRESET_SIDE, _PRESET_SIDE, 3], tf.uint8)])
    def encode(batch: tf.Tensor) -> tf.Tensor:
        scaled = (tf.cast(batch, tf.float32) / 255 - _IMAGENET_MEAN) / _IMAGENET_DEVIATION
        if not has_tokens:
            return tf.reduce_mean(network(scaled, training=False), axis=[1, 2])
        tokens = network({"images": scaled}, training=False)
        patches = tokens[:, 1 + network.num_register_tokens :]
        return tf.concat([tokens[:, 0], tf.reduce_mean(patches, axis=1)], axis=1)

    return Backbone(_PRESET_SIDE, lambda batch: encode(batch).numpy().astype(np.float32))


def _histograms(picture: np.ndarray) -> np.ndarray:
    """Colours and edge orientations, counted over the whole picture and over coarse grids."""
    red, green, blue = np.moveaxis(picture // (256 // _COLOUR_LEVELS), 2, 0)
    colour = (red * _COLOUR_LEVELS + green) * _COLOUR_LEVELS + blue
    orientation, strength = _edges(picture)
    everywhere = np.ones_like(strength)
    return np.concatenate(
        [
            *(_pooled(colour, _COLOUR_LEVELS**3, everywhere, grid) for grid in (1, 2)),
            *(_pooled(orientation, _ORIENTATIONS, strength, grid) for grid in (1, 3)),
            _pooled(np.zeros_like(colour), 1, strength, 12),
        ],
        dtype=np.float32,
    )


def _edges(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's orientation bin and edge strength, from Sobel gradients of all channels."""
    padded = np.pad(np.moveaxis(picture, 2, 0), ((0, 0), (1, 1), (1, 1)), "edge") / np.float32(1020)
    dx = padded[:, :, 2:] - padded[:, :, :-2]
    dx = dx[:, :-2] + 2 * dx[:, 1:-1] + dx[:, 2:]
    dy = padded[:, 2:] - padded[:, :-2]
    dy = dy[:, :, :-2] + 2 * dy[:, :, 1:-1] + dy[:, :, 2:]
    # The structure tensor adds channels up without opposite gradients cancelling.
    xx, yy, xy = (dx * dx).sum(0), (dy * dy).sum(0), (dx * dy).sum(0)
    turns = np.arctan2(2 * xy, xx - yy) / (2 * np.pi)
    return np.rint(turns * _ORIENTATIONS).astype(int) % _ORIENTATIONS, np.sqrt(xx + yy)


def _pooled(bins: np.ndarray, bin_count: int, weights: np.ndarray, grid: int) -> np.ndarray:
    band = np.arange(_PIXELS_SIDE) * grid // _PIXELS_SIDE
    cell = band[:, None] * grid + band
    totals = np.bincount((cell * bin_count + bins).ravel(), weights.ravel(), grid**2 * bin_count)
    # The square root keeps a large plain area from drowning a small object.
    return np.sqrt(totals / bins.size)
