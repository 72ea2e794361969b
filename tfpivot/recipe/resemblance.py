"""How much plain text is like the text that is to be translated."""

import random
from collections.abc import Sequence

SAMPLE_SENTENCES = 3000
SPAN = 10  # bytes: about two short words, in an alphabet, a syllabary or Han
FEWEST_MATCHES = 200  # fewer would be chance


def resemblance(plain: Sequence[str], paired: Sequence[str], dev: Sequence[str]) -> float:
    """How many of the dev text's phrases plain text has, as a share of those that equally much
    paired text has. At most 1, which it also is where there is too little to tell."""
    wanted, *samples = map(_sample, (dev, plain, paired))
    size, phrases = min(map(len, samples)), _spans(wanted)
    in_plain, in_paired = (len(phrases & _spans(sample[:size])) for sample in samples)
    return min(1.0, (in_plain + 1) / in_paired) if in_paired >= FEWEST_MATCHES else 1.0


def _sample(texts: Sequence[str]) -> bytes:
    chosen = random.Random(0).sample(texts, min(len(texts), SAMPLE_SENTENCES))
    return "\n".join(chosen).lower().encode()


def _spans(text: bytes) -> set[bytes]:
    return {text[start : start + SPAN] for start in range(len(text) - SPAN + 1)}
