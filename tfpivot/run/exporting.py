"""From a run's checkpoint to its next SavedModel."""

import hashlib
import json
import logging
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tfpivot.alignment.lexicon import Lexicon
from tfpivot.config import Config
from tfpivot.corpus.contents import Corpus, Direction
from tfpivot.data.vocabulary import Vocabularies
from tfpivot.deploy.drafting import SharedParts
from tfpivot.deploy.exports import publish
from tfpivot.deploy.graph import Settings, translation_graph
from tfpivot.deploy.versions import latest_version, verified_manifest
from tfpivot.errors import UserError
from tfpivot.files import write_text
from tfpivot.networks.network import Network
from tfpivot.networks.translators import build_networks, named_weights
from tfpivot.run.calibration import Calibration, learn_from_text, measure
from tfpivot.run.calibration_text import sample_of_corpus, sample_of_run
from tfpivot.run.export_settings import (
    Approved,
    config_for_export,
    read_approved,
    remember_settings,
)
from tfpivot.run.run_folder import RunFolder
from tfpivot.run.stored import read_stored
from tfpivot.text.flagging import Thresholds
from tfpivot.text.profile import Profile
from tfpivot.training.checkpoint import Arrays, Checkpoint, restore

log = logging.getLogger(__name__)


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


def export_details(config: Config, step: int, weights: str) -> dict[str, Any]:
    decoding = config.decoding.model_dump()
    return {"method": config.method, "step": step, "weights": weights, "decoding": decoding}


def stored_calibration(folder: RunFolder, weights: str) -> Calibration | None:
    calibration = read_stored(folder.calibration, Calibration)
    return calibration if calibration and calibration.weights == weights else None


def up_to_date_export(folder: RunFolder, config: Config, corpus: Corpus) -> Path:
    """The newest export if it has the checkpoint's weights and the run's settings, memory and
    glossary; else a new one."""
    config = config_for_export(folder, config)
    approved = read_approved(config)
    checkpoint = Checkpoint.read(folder.checkpoint)
    weights = weights_digest(checkpoint.groups["weights"])
    wanted = export_details(config, checkpoint.position.step, weights) | approved.details()
    wanted["calibrated_on"] = "data"
    if version := latest_version(folder.exports):
        with suppress(UserError):  # a damaged export is one more reason to export
            if wanted.items() <= verified_manifest(version).details.items():
                return version
    return export_saved_model(folder, config, approved, corpus)


def export_saved_model(
    folder: RunFolder, config: Config, approved: Approved, corpus: Corpus | None = None
) -> Path:
    """Without `corpus`, the run's data is read only if these weights have no calibration yet."""
    trained = load_trained(folder, config)
    calibration = _calibration(folder, config, trained, corpus)
    profiles = {language: Profile.from_dict(one) for language, one in calibration.profiles.items()}
    parts = SharedParts(
        trained.networks, trained.vocabularies, config.decoding, profiles, calibration.spellings
    )
    if calibration.decoding != config.decoding:
        log.info("Calibrating the search and the flags.")
        measure(calibration, parts, config.decoding, _reversible(folder, config))
        write_text(folder.calibration, calibration.model_dump_json())
    settings = {
        direction: Settings(
            calibration[direction].values,
            Thresholds(**calibration[direction].thresholds),
            approved.memory[direction],
            approved.glossary[direction],
        )
        for direction in config.directions
    }
    details = export_details(config, trained.step, trained.digest) | approved.details()
    details["calibrated_on"] = calibration.origin
    details["quality"] = {
        name: one.quality.model_dump()
        for name, one in calibration.directions.items()
        if one.quality
    }
    module, signatures = translation_graph(parts, settings)
    version = publish(folder.exports, module, signatures, config.directions, details)
    remember_settings(folder, config)
    return version


def _calibration(
    folder: RunFolder, config: Config, trained: Trained, corpus: Corpus | None
) -> Calibration:
    stored = stored_calibration(folder, trained.digest)
    if stored and stored.origin == "data":
        return stored
    if corpus:
        sample = sample_of_corpus(corpus, config.directions, trained.vocabularies.languages)
    else:
        sample = sample_of_run(folder, config, trained.vocabularies)
    if stored and sample.origin != "data":
        return stored
    lexicon = Lexicon.read(folder.lexicon_cache)
    return learn_from_text(sample, trained.vocabularies, trained.digest, lexicon)


def _reversible(folder: RunFolder, config: Config) -> set[Direction]:
    if not config.network.shared:
        return set()
    trained = config.directions
    if folder.plan.exists():
        trained = [use["direction"] for use in json.loads(folder.plan.read_bytes())["sources"]]
    return {(target, source) for source, target in trained}
