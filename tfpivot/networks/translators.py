"""The networks of a run, by direction."""

import keras

from tfpivot.config import NetworkConfig
from tfpivot.corpus.contents import Direction, signature_name
from tfpivot.data.vocabulary import Vocabularies
from tfpivot.networks.lexical import LexicalTransformer
from tfpivot.networks.lstm import Lstm
from tfpivot.networks.network import Network
from tfpivot.networks.rnnsearch import RnnSearch
from tfpivot.networks.transformer import Transformer

KINDS: dict[str, type[Network]] = {"transformer": Transformer, "lstm": Lstm, "rnnsearch": RnnSearch}


def build_networks(
    settings: NetworkConfig, vocabularies: Vocabularies, directions: list[Direction]
) -> dict[Direction, Network]:
    def build(direction: Direction, name: str) -> Network:
        source, target = (vocabularies[language].size for language in direction)
        if settings.lexical_bias:
            languages = len(vocabularies.languages)
            return LexicalTransformer(settings, source, target, languages=languages, name=name)
        return KINDS[settings.kind](settings, source, target, name=name)

    if settings.shared:
        return dict.fromkeys(directions, build(directions[0], "shared"))
    return {direction: build(direction, signature_name(direction)) for direction in directions}


def named_weights(models: list[keras.Model]) -> dict[str, keras.Variable]:
    """Weights under the names that checkpoints store."""
    return {f"{model.name}/{weight.path}": weight for model in models for weight in model.weights}
