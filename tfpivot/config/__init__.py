"""The config: its schema, its defaults, and YAML with errors by line."""

from tfpivot.config.decoding import DecodingConfig
from tfpivot.config.schema import (
    Config,
    ImagePivotConfig,
    NetworkConfig,
    TrainingConfig,
    TriangleConfig,
    VocabularyConfig,
)

__all__ = [
    "Config",
    "DecodingConfig",
    "ImagePivotConfig",
    "NetworkConfig",
    "TrainingConfig",
    "TriangleConfig",
    "VocabularyConfig",
]
