"""From a run's checkpoint to its next SavedModel."""

from pathlib import Path
from typing import Any, NamedTuple

from tfpivot.config import Config
from tfpivot.corpus.contents import Direction
from tfpivot.data.vocabulary import Vocabularies
from tfpivot.deploy.exports import publish
from tfpivot.deploy.graph import translation_graph
from tfpivot.networks.network import Network
from tfpivot.networks.translators import build_networks, named_weights
from tfpivot.run.run_folder import RunFolder
from tfpivot.training.checkpoint import Checkpoint, restore


class Trained(NamedTuple):
    networks: dict[Direction, Network]
    vocabularies: Vocabularies
    step: int


def load_trained(folder: RunFolder, config: Config) -> Trained:
    """Plain float32 networks on one device, however they were trained."""
    checkpoint = Checkpoint.read(folder.checkpoint)
    vocabularies = Vocabularies.from_json(folder.vocabulary.read_text("utf-8"))
    networks = build_networks(config.network, vocabularies, config.directions)
    restore(named_weights(list(networks.values())), checkpoint.groups["weights"])
    return Trained(networks, vocabularies, checkpoint.position.step)


def export_details(config: Config, step: int) -> dict[str, Any]:
    return {"method": config.method, "step": step, "decoding": config.decoding.model_dump()}


def export_saved_model(folder: RunFolder, config: Config) -> Path:
    networks, vocabularies, step = load_trained(folder, config)
    module, signatures = translation_graph(networks, vocabularies, config.decoding)
    return publish(
        folder.exports, module, signatures, config.directions, export_details(config, step)
    )
