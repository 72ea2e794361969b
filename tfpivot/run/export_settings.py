"""What can change after training: decoding, memory and glossary. Needs no TensorFlow."""

import hashlib
import json
import logging
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from tfpivot.config import Config
from tfpivot.config.file import load_config, with_overrides
from tfpivot.corpus.contents import Direction, signature_name
from tfpivot.corpus.memory import read_memory_and_glossary
from tfpivot.errors import UserError
from tfpivot.files import write_text
from tfpivot.run.run_folder import RunFolder
from tfpivot.run.stored import read_stored

log = logging.getLogger(__name__)

SETTABLE = ("decoding.", "data.memory", "data.glossary")


class _Setting(BaseModel):
    value: Any
    instead_of: Any  # the config's value at the time


class _Stored(BaseModel):
    format: Literal[1] = 1
    settings: dict[str, _Setting] = {}


class Approved(NamedTuple):
    """For each direction, from a source to its latest translation."""

    memory: dict[Direction, dict[str, str]]
    glossary: dict[Direction, dict[str, str]]

    def details(self) -> dict[str, Any]:
        """For the manifest: how many entries there are, and a digest of them."""
        entries = json.dumps([list(role.values()) for role in self])
        return {
            role: {signature_name(direction): len(one) for direction, one in tables.items() if one}
            for role, tables in self._asdict().items()
        } | {"entries": hashlib.sha256(entries.encode()).hexdigest()[:16]}


def read_approved(config: Config) -> Approved:
    for role in Approved._fields:
        for source in getattr(config.data, role):
            if set(source.languages) not in map(set, config.directions):
                log.warning(
                    "warning: %s: left out, since the model has no direction between %s and %s",
                    source.files[0],
                    *source.languages,
                )
            if missing := [path for path in source.files if not path.exists()]:
                raise UserError(
                    f"{missing[0]}: no such file. Name the {role} where it is now with "
                    f"`tfpivot export RUN --set data.{role}=[...]`; an empty list means none"
                )
    return Approved(
        *(
            {direction: dict(bitexts.pairs(direction)) for direction in config.directions}
            for bitexts in read_memory_and_glossary(config.data)
        )
    )


def config_for_export(folder: RunFolder, config: Config, overrides: Sequence[str] = ()) -> Config:
    """The run's config with what earlier exports set, and then `overrides`. A value that has been
    given in the config since an export set it is the later word, and wins."""
    for override in overrides:
        if not override.startswith(SETTABLE):
            raise UserError(
                f"--set {override}: only decoding.*, data.memory and data.glossary can change "
                "after training"
            )
    trained = _settable(config)
    stored = read_stored(folder.export_settings, _Stored) or _Stored()
    earlier = []
    for key, setting in stored.settings.items():
        if trained.get(key) in (setting.instead_of, None, []):
            earlier.append(f"{key}={json.dumps(setting.value, ensure_ascii=False)}")
            if not any(override.startswith(key) for override in overrides):
                log.info("Keeping %s, from an earlier `export --set`.", earlier[-1])
    return with_overrides(config, [*earlier, *overrides])


def remember_settings(folder: RunFolder, exported: Config) -> None:
    trained = _settable(load_config(folder.config))
    settings = {
        key: _Setting(value=value, instead_of=trained[key])
        for key, value in _settable(exported).items()
        if value != trained[key]
    }
    if settings or folder.export_settings.exists():
        write_text(folder.export_settings, _Stored(settings=settings).model_dump_json(indent=2))


def _settable(config: Config) -> dict[str, Any]:
    data = config.data.model_dump(mode="json", exclude_none=True)
    values = {f"decoding.{key}": value for key, value in config.decoding.model_dump().items()}
    return values | {f"data.{role}": data[role] for role in ("memory", "glossary")}
