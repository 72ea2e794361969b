"""The training loop that a PyTorch user would write round `nn.Transformer`."""

import itertools
import warnings

import numpy as np
import torch
from torch import nn

from tfpivot import runtime
from tfpivot.config import Config, NetworkConfig
from tfpivot.data.tokens import PAD
from tfpivot.decoding.values import MAX_OUTPUT_TOKENS
from tfpivot.networks.attention import sinusoids


class Translator(nn.Module):
    """Pre-norm with one token table, like ours. The layers are stock: they keep their biases,
    their LayerNorm, and their dropout inside attention and the feed-forward block."""

    def __init__(self, settings: NetworkConfig, size: int) -> None:
        super().__init__()
        self.table = nn.Embedding(size, settings.width)
        nn.init.normal_(self.table.weight, std=settings.width**-0.5)
        self.positions = torch.tensor(sinusoids(MAX_OUTPUT_TOKENS, settings.width).numpy())
        self.dropout = nn.Dropout(settings.dropout)
        self.transformer = nn.Transformer(
            settings.width,
            settings.heads,
            settings.encoder_layers,
            settings.decoder_layers,
            settings.hidden,
            settings.dropout,
            batch_first=True,
            norm_first=True,
        )

    def embed(self, ids: torch.Tensor) -> torch.Tensor:
        scaled = self.table(ids) * self.table.embedding_dim**0.5
        return self.dropout(scaled + self.positions[: ids.shape[1]])

    def forward(self, source: torch.Tensor, previous: torch.Tensor) -> torch.Tensor:
        states = self.transformer(
            self.embed(source),
            self.embed(previous),
            tgt_mask=nn.Transformer.generate_square_subsequent_mask(previous.shape[1]),
            tgt_is_causal=True,
            src_key_padding_mask=source == PAD,
            memory_key_padding_mask=source == PAD,
        )
        return nn.functional.linear(states, self.table.weight)


class PyTorchLoop:
    def __init__(
        self, config: Config, size: int, rate: float, batches: list[tuple[np.ndarray, np.ndarray]]
    ) -> None:
        torch.set_num_threads(runtime.cores())
        warnings.filterwarnings("ignore", "enable_nested_tensor")  # concerns inference only
        self._settings, self._model = config.training, Translator(config.network, size)
        self._optimiser = torch.optim.Adam(self._model.parameters(), rate, betas=(0.9, 0.98))
        self._batches = iter([[torch.tensor(ids).long() for ids in pair] for pair in batches])
        self.weight_count = sum(weight.numel() for weight in self._model.parameters())

    def train(self, steps: int) -> None:
        for source, target in itertools.islice(self._batches, steps):
            loss = nn.functional.cross_entropy(
                self._model(source, target[:, :-1]).flatten(0, 1),
                target[:, 1:].flatten(),
                ignore_index=PAD,
                label_smoothing=self._settings.label_smoothing,
            )
            self._optimiser.zero_grad()
            loss.backward()
            if self._settings.clip_norm:
                nn.utils.clip_grad_norm_(self._model.parameters(), self._settings.clip_norm)
            self._optimiser.step()
