"""Sizes that follow from the data and the budget, where the user has set none. No TensorFlow."""

from typing import Any

from tfpivot.config import Config
from tfpivot.corpus.contents import Corpus


def sized(config: Config, corpus: Corpus) -> Config:
    if not config.uses_recipe or config.preset != "cpu":
        return config
    config = config.model_copy(deep=True)
    for name, value in _sizes(config, corpus).items():
        if name not in config.given:
            section, key = name.split(".")
            setattr(getattr(config, section), key, value)
    return config


def _sizes(config: Config, corpus: Corpus) -> dict[str, Any]:
    return {"network.dropout": 0.1}
