"""BPE-dropout (Provilkov, Emelianenko and Voita 2020): some tokens are cut back into the two that
made them. SentencePiece's own sampling takes no seed, and a resumed run must be exact."""

import numpy as np

from tfpivot.data.examples import lengths
from tfpivot.data.tokens import PAD


def halves_of(pieces: list[str]) -> np.ndarray:
    """[tokens, 2]: the earliest two pieces that spell each, or else itself and padding."""
    ids = {piece: n for n, piece in enumerate(pieces)}

    def halves(piece: str) -> tuple[int, int]:
        cuts = [(piece[:n], piece[n:]) for n in range(1, len(piece))]
        known = [(ids[left], ids[right]) for left, right in cuts if left in ids and right in ids]
        return min(known, key=max, default=(ids[piece], PAD))

    return np.array(list(map(halves, pieces)), np.int32)


def split_some(ids: np.ndarray, halves: np.ndarray, share: float, seed: list[int]) -> np.ndarray:
    """Padded rows, with that `share` of their tokens replaced by their halves."""
    chosen = np.random.default_rng(seed).random((*ids.shape, 1)) < share
    whole = np.stack([ids, np.full_like(ids, PAD)], -1)
    spread = np.where(chosen, halves[ids], whole).reshape(len(ids), 2 * ids.shape[1])
    packed = np.take_along_axis(spread, np.argsort(spread == PAD, 1, kind="stable"), 1)
    return packed[:, : lengths(packed).max(initial=0)]
