"""A pre-norm Transformer whose one token table serves input and output in every language."""

import keras
import numpy as np
from scipy import sparse

from tfpivot.config import NetworkConfig
from tfpivot.networks.attention import (
    AddPositions,
    Attention,
    FeedForward,
    FinalNorm,
)
from tfpivot.networks.layers import (
    DropoutMasks,
    TokenTable,
    seed_input,
    token_input,
)
from tfpivot.networks.linked_vectors import vectors_from_links
from tfpivot.networks.network import Network
from tfpivot.networks.transformer_steps import TransformerSteps


class Transformer(Network):
    @staticmethod
    def build_parts(
        settings: NetworkConfig, source_size: int, target_size: int
    ) -> tuple[keras.Model, keras.Model, TokenTable]:
        table = TokenTable(target_size, settings.width, name="tokens")
        source, previous, seed = token_input("source"), token_input("previous"), seed_input()

        def embed(
            ids: keras.KerasTensor, side: str, sublayers: int
        ) -> tuple[keras.KerasTensor, list[keras.KerasTensor]]:
            """The vectors after dropout, and a dropout mask for each sublayer."""
            x = table(ids)
            if not settings.relative_positions:
                x = AddPositions(name=f"{side}_positions")(x)
            masks = DropoutMasks(settings.dropout, sublayers + 1, name=f"{side}_dropout")(x, seed)
            return x * masks.pop(), masks

        def self_attention(name: str) -> Attention:
            return Attention(settings.heads, settings.relative_positions, name=name)

        def feed_forward(name: str) -> FeedForward:
            return FeedForward(settings.hidden, settings.squared_relu, name=name)

        x, masks = embed(source, "encoder", 2 * settings.encoder_layers)
        for n in range(settings.encoder_layers):
            x += self_attention(f"encoder_{n}_self")(x, source=source) * masks.pop()
            x += feed_forward(f"encoder_{n}_feed")(x) * masks.pop()
        encoder = keras.Model([source, seed], FinalNorm(name="encoder_norm")(x), name="encoder")

        encoded = keras.Input((None, settings.width), dtype=table.compute_dtype, name="encoded")
        x, masks = embed(previous, "decoder", 3 * settings.decoder_layers)
        for n in range(settings.decoder_layers):
            x += self_attention(f"decoder_{n}_self")(x) * masks.pop()
            cross = Attention(settings.heads, name=f"decoder_{n}_cross")
            x += cross(x, source=source, memory=encoded) * masks.pop()
            cross.start_by_copying()
            x += feed_forward(f"decoder_{n}_feed")(x) * masks.pop()
        states = FinalNorm(name="decoder_norm")(x)
        return (
            encoder,
            keras.Model([encoded, source, previous, seed], states, name="decoder"),
            table,
        )

    def start_from_links(self, links: sparse.csr_matrix, seed: int) -> None:
        vectors = self.target_table.vectors
        vectors.assign(vectors_from_links(vectors.numpy(), links))
        self._hide_echo()

    def _hide_echo(self) -> None:
        """The last token's vector reaches the output layer, which shares its table, so a young
        network stammers. Negating half the output's gains hides it; copying is made to match."""
        signs = (-1.0) ** np.arange(self.settings.width)
        crossing = range(self.settings.decoder_layers)
        for weight in (
            self.decoder.get_layer("decoder_norm").gain,
            *(self.decoder.get_layer(f"decoder_{n}_cross").out for n in crossing),
        ):
            weight.assign(weight.numpy() * signs)

    def step_decoder(self) -> TransformerSteps:
        return TransformerSteps(self)
