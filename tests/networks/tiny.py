import random

import numpy as np

from tests.toys import TINY
from tfpivot.config import NetworkConfig
from tfpivot.networks.translators import KINDS

SIZE, TAG = 40, 3
SEED = np.zeros(1, np.int64)
SOURCE = np.array([[5, 6, 7, 8, 1], [9, 1, 0, 0, 0], [30, 4, 1, 0, 0]], np.int32)
TARGET = np.array([[TAG, 11, 12, 1, 0], [TAG, 13, 14, 15, 1], [TAG, 20, 1, 0, 0]], np.int32)


def tiny_network(kind, seed=0, size=SIZE, dropout=0.0, **more):
    random.seed(seed)
    settings = NetworkConfig(
        **TINY | {"decoder_layers": 2}, kind=kind, shared=False, dropout=dropout, **more
    )
    return KINDS[kind](settings, SIZE if kind != "transformer" else size, size, name=kind)


def logits_of(network, source, previous):
    return network([source, previous, SEED]).numpy() @ network.output_vectors().numpy().T
