"""The one spelling in which all text enters the product."""

import re
import unicodedata

# Control characters that are not white space, byte-order marks, and halves of surrogate pairs.
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\ufeff\ud800-\udfff]")


def normalise(text: str) -> str:
    """NFC, with single spaces and no control characters. Zero-width joiners stay."""
    return unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", text).split()))
