"""From a run's checkpoint to its next SavedModel."""

import hashlib
from pathlib import Path
from typing import Any, NamedTuple

from tfpivot.config import Config
from tfpivot.corpus.contents import Corpus, Direction
from tfpivot.data.vocabulary import Vocabularies
from tfpivot.deploy.exports import publish
from tfpivot.deploy.graph import translation_graph
from tfpivot.deploy.versions import latest_version, read_manifest
from tfpivot.networks.network import Network
from tfpivot.networks.translators import build_networks, named_weights
from tfpivot.run.run_folder import RunFolder
from tfpivot.training.checkpoint import Arrays, Checkpoint, restore


class Trained(NamedTuple):
    networks: dict[Direction, Network]
    vocabularies: Vocabularies
    step: int
    digest: str


def load_trained(folder: RunFolder, config: Config) -> Trained:
    """Plain float32 networks on one device, however they were trained."""
    checkpoint = Checkpoint.read(folder.checkpoint)
    vocabularies = Vocabularies.from_json(folder.vocabulary.read_text("utf-8"))
    networks = build_networks(config.network, vocabularies, config.directions)
    weights = checkpoint.groups["weights"]
    restore(named_weights(list(networks.values())), weights)
    return Trained(networks, vocabularies, checkpoint.position.step, weights_digest(weights))


def weights_digest(weights: Arrays) -> str:
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(name.encode() + weights[name].tobytes())
    return digest.hexdigest()[:16]


def export_details(config: Config, step: int) -> dict[str, Any]:
    return {"method": config.method, "step": step, "decoding": config.decoding.model_dump()}


def up_to_date_export(folder: RunFolder, config: Config, corpus: Corpus) -> Path:
    """The newest export if it has the checkpoint's weights and these settings, else a new one."""
    checkpoint = Checkpoint.read(folder.checkpoint)
    wanted = export_details(config, checkpoint.position.step)
    wanted["weights"] = weights_digest(checkpoint.groups["weights"])
    version = latest_version(folder.exports)
    if version and read_manifest(version).details == wanted:
        return version
    return export_saved_model(folder, config)


def export_saved_model(folder: RunFolder, config: Config) -> Path:
    networks, vocabularies, step, digest = load_trained(folder, config)
    module, signatures = translation_graph(networks, vocabularies, config.decoding)
    details = export_details(config, step) | {"weights": digest}
    return publish(folder.exports, module, signatures, config.directions, details)
