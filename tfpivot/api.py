"""What the verbs do, as functions. Each raises `UserError` for a mistake that can be put right."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tfpivot import runtime
from tfpivot.config import Config
from tfpivot.config.file import load_config
from tfpivot.data.extraction import extract_features
from tfpivot.deploy.drafts import translate_document
from tfpivot.deploy.translator import open_translator
from tfpivot.errors import UserError
from tfpivot.run.checking import Account
from tfpivot.run.evaluation import evaluate
from tfpivot.run.export_settings import config_for_export, read_approved
from tfpivot.run.opening import open_run
from tfpivot.run.run_folder import RunFolder
from tfpivot.training.clock import Clock

__all__ = [
    "Config",
    "UserError",
    "check",
    "evaluate",
    "export",
    "extract_features",
    "load_config",
    "open_translator",
    "serve",
    "train",
    "translate_document",
]


def check(config: Config) -> dict[str, Any]:
    """What `check --json` prints."""
    return Account.of(config).as_json()


def train(config: Config, out: str | Path) -> dict[str, Any]:
    """Trains or resumes, exports and scores. Returns what `metrics.json` holds."""
    with Clock() as clock:
        opened = open_run(config, RunFolder(Path(out)))
        runtime.start_tensorflow_for_training()
        from tfpivot.run.runner import run_training

        return run_training(opened, clock)


def export(run: str | Path, overrides: Sequence[str] = (), format: str = "savedmodel") -> Path:
    """Writes the run's next export and returns its folder.

    Overrides may set `decoding.*`, `data.memory` and `data.glossary`. Those of a SavedModel stay
    with the run.
    """
    folder = RunFolder.trained(Path(run))
    if format not in ("savedmodel", "ctranslate2"):
        raise UserError(f"unknown format {format!r}; choose savedmodel or ctranslate2")
    config = config_for_export(folder, load_config(folder.config), overrides)
    if format == "ctranslate2":
        if any(override.startswith("data.") for override in overrides):
            raise UserError("a CTranslate2 model has no memory or glossary; export a savedmodel")
        runtime.start_tensorflow()
        from tfpivot.run.ctranslate2_model import export_ctranslate2

        return export_ctranslate2(folder, config)
    approved = read_approved(config)
    runtime.start_tensorflow_for_small_ops()
    from tfpivot.run.exporting import export_saved_model

    return export_saved_model(folder, config, approved)


def serve(model: str | Path, **options: Any) -> Any:
    """Starts the built-in server, which has `port`, `rest_port` and `stop()`.

    The options are `host`, `port`, `rest_port` and `name`.
    """
    from tfpivot.deploy.server import start_server

    return start_server(Path(model), **options)
