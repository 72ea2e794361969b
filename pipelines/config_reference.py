"""Print docs/config.md from the schema."""

import json
import typing
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from tfpivot.config import Config, presets
from tfpivot.config.data import CaptionSource, ParallelSource, TextSource

INTRODUCTION = """# Config reference

Generated from the schema by `python -m pipelines.config_reference > docs/config.md`.

Only `directions` and `data` are required. Unknown keys are refused. `--set a.b=value`
overrides a key, and a run's `config.yaml` shows every value in force.
"""
DEPENDENT = """## Defaults that depend on other keys

Later rows win. `image_pivot` uses `network.kind: lstm`, and the paper's triangle recipes use
`rnnsearch`. The recipe also [sizes itself](methods.md#sizes) from the data and the budget.

| when | defaults |
|---|---|"""


def reference() -> str:
    sections: dict[str, type[BaseModel]] = {"Top level": Config}
    for name, field in Config.model_fields.items():
        if _is_section(field):
            sections[f"`{name}`"] = typing.cast(type[BaseModel], field.annotation)
    sections |= {
        "An entry of `captions` or `dev_captions`": CaptionSource,
        "An entry of `monolingual`": TextSource,
        "An entry of `parallel`, `dev`, `test` or `dictionary`": ParallelSource,
    }
    lines = [INTRODUCTION]
    for title, model in sections.items():
        lines += [f"## {title}\n", "| key | default | meaning |", "|---|---|---|"]
        lines += [
            _row(name, field)
            for name, field in model.model_fields.items()
            if not _is_section(field)
        ]
        lines.append("")
    cases = {f"network `{kind}`": settings for kind, settings in presets.BY_NETWORK.items()}
    cases |= {f"method `{method}`": settings for method, settings in presets.BY_METHOD.items()}
    cases["the recipe, under any of its names"] = presets.RECIPE
    cases["method `triangle`, with one of the paper's recipes"] = presets.PAPERS_TRIANGLE
    cases |= {
        f"preset `{p}`, network `{k}`": s for (p, k), s in presets.BY_PRESET_AND_NETWORK.items()
    }
    lines.append(DEPENDENT)
    for case, settings in cases.items():
        values = [
            f"`{section}.{k}: {json.dumps(v)}`"
            for section, keys in settings.items()
            for k, v in keys.items()
        ]
        lines.append(f"| {case} | {', '.join(values)} |")
    return "\n".join(lines) + "\n"


def _is_section(field: FieldInfo) -> bool:
    return isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel)


def _row(name: str, field: FieldInfo) -> str:
    default = (
        "required" if field.is_required() else f"`{json.dumps(field.default)}`".replace('"', "")
    )
    meaning = " ".join((field.description or "").split())
    if choices := _choices(field.annotation):
        meaning += f" One of {', '.join(f'`{choice}`' for choice in choices)}."
    return f"| `{name}` | {default} | {meaning} |"


def _choices(annotation: Any) -> list[str]:
    if typing.get_origin(annotation) is typing.Literal:
        return list(typing.get_args(annotation))
    return [choice for inner in typing.get_args(annotation) for choice in _choices(inner)]


if __name__ == "__main__":
    print(reference(), end="")
