"""A photo file as the upright RGB picture that a viewer shows."""

import struct
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from tfpivot.errors import UserError

MAX_PIXELS = 120_000_000
FORMATS = ("JPEG", "PNG", "WEBP")


def open_photo(path: Path) -> Image.Image:
    too_large = f"{path}: more than {MAX_PIXELS:,} pixels. Scale the photo down."
    if not path.is_file():
        raise UserError(f"{path}: no such photo. Check the path.")
    try:
        # Pillow warns of sizes under our limit, and of odd EXIF tags that it then passes over.
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as stored:
            if stored.width * stored.height > MAX_PIXELS:
                raise UserError(too_large)
            return _as_rgb(ImageOps.exif_transpose(stored))
    except Image.DecompressionBombError as error:
        raise UserError(too_large) from error
    except (OSError, ValueError, SyntaxError, EOFError, struct.error) as error:
        raise UserError(
            f"{path}: not a readable JPEG, PNG or WebP ({error}). Replace or remove it."
        ) from error


def _as_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):
        # Pillow would clip 16-bit grey at 255 instead of scaling it.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    return picture.convert("RGB")
