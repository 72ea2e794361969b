"""Made-up names and numbers. Captions hold too few real ones to teach a network to copy them."""

import random
from collections.abc import Sequence

from tfpivot.alignment.units import Segmenter


def made_up(words: Sequence[str], rng: random.Random) -> str:
    """A number, or a name spliced from two of `words`."""
    if rng.random() < 0.4 or not words:
        return str(rng.randrange(10 ** rng.randint(1, 5)))
    head, tail = rng.choice(words), rng.choice(words)
    return (head[: rng.randint(2, 5)] + tail[-rng.randint(2, 6) :]).capitalize()


def planted(text: str, word: str, segmenter: Segmenter, rng: random.Random) -> str:
    """`text` with `word` in place of none, one or two of its tokens, often the first."""
    tokens = segmenter.tokens(text)
    at = 0 if rng.random() < 0.2 else rng.randrange(len(tokens))
    replaced = min(rng.randrange(3), len(tokens) - at - 1)
    if at == 0 and not replaced:
        tokens[0] = segmenter.form(tokens[0].lower())
    tokens[at : at + replaced] = [word]
    return segmenter.join(tokens)
