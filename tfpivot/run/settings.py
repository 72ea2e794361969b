"""What a config leaves unset is taken from the run that it resumes or starts from."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tfpivot.config import Config, NetworkConfig, VocabularyConfig
from tfpivot.errors import UserError
from tfpivot.run.identity import differences

Settings = dict[str, Any]  # by dotted key

FREE_TO_CHANGE = ("decoding.", "training.checkpoint_seconds")  # no weight depends on these
MINUTES, STEPS = "training.max_minutes", "training.max_steps"
MAY_GROW = (MINUTES, STEPS, "training.max_epochs")


def shaping_weights(config: Config) -> Settings:
    return {key: value for key, value in _all(config).items() if not key.startswith(FREE_TO_CHANGE)}


def resuming(config: Config, stored: Settings, run: Path) -> Config:
    """`config` with the values that the run began with, whatever the defaults are now."""
    own = _own(config)
    # A later release may have dropped a key, or added one.
    kept = {key: value for key, value in stored.items() if key in _all(config)}
    kept = _architecture({}) | kept
    for limit, other in ((MINUTES, STEPS), (STEPS, MINUTES)):
        if own.get(limit) and not kept[limit]:
            own.setdefault(other, None)  # a budget of the other kind replaces the run's
    changed = [key for key in own if key in kept and not _is_allowed(key, kept[key], own[key])]
    if changed:
        before, now = ({key: values[key] for key in changed} for values in (kept, own))
        raise Changed(run, differences(before, now))
    # As a copy, so that `given` still says what the user wrote.
    return config.model_copy(update=dict(_config(kept | own, config)))


def fine_tuning(config: Config, stored: Settings) -> Config:
    """`config` with the network and the vocabulary of `training.init_from`."""
    own, earlier = _own(config), config.training.init_from
    fixed = _architecture(stored)
    del fixed["network.dropout"]
    if clashes := [f"{key}: {was}" for key, was in fixed.items() if own.get(key, was) != was]:
        raise UserError(
            f"training.init_from: {earlier} has {', '.join(clashes)}, which a run that starts "
            "from it keeps. Remove these keys from the config, or train without init_from"
        )
    try:
        return _config(own | fixed, config)
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise UserError(
            f"training.init_from: {earlier} has a network ({fixed['network.kind']}) that this "
            f"config cannot train: {cause}"
        ) from None


class Changed(UserError):
    def __init__(self, run: Path, changes: list[str]) -> None:
        self.changes = changes
        super().__init__(
            f"{run} was trained with other settings or data:\n  "
            + "\n  ".join(changes)
            + "\nNothing was changed. Undo these to resume, or choose another --out "
            "(training.init_from starts it from this run's weights)."
        )


def _is_allowed(key: str, was: Any, now: Any) -> bool:
    return was == now or (key in MAY_GROW and (None in (was, now) or now > was))


def _architecture(stored: Settings) -> Settings:
    """For a key that is newer than the run, the schema's own default means what the run has."""
    usual = _dotted(
        {"network": NetworkConfig().model_dump(), "vocabulary": VocabularyConfig().model_dump()}
    )
    return {key: stored.get(key, default) for key, default in usual.items()}


def _own(config: Config) -> Settings:
    """What the user set: in the file, or on the object afterwards."""
    values = _all(config)
    given = {key: value for key, value in values.items() if key in config.given}
    as_loaded = _all(_config(given, config))
    return given | {key: value for key, value in values.items() if value != as_loaded[key]}


def _all(config: Config) -> Settings:
    return _dotted(config.model_dump(mode="json", exclude={"data"}))


def _dotted(sections: dict[str, Any]) -> Settings:
    flat: Settings = {}
    for name, section in sections.items():
        if isinstance(section, dict):
            flat |= {f"{name}.{key}": value for key, value in section.items()}
        else:
            flat[name] = section
    return flat


def _config(settings: Settings, data_of: Config) -> Config:
    sections: dict[str, Any] = {"data": data_of.data}
    for dotted, value in settings.items():
        name, _, key = dotted.partition(".")
        sections[name] = sections.get(name, {}) | {key: value} if key else value
    return Config.model_validate(sections)
