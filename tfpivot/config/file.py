"""Reading and writing a config as YAML, with errors that name the line and the cure."""

import difflib
import re
import reprlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from tfpivot.config import Config
from tfpivot.config.data import absolute_path
from tfpivot.errors import UserError

MAX_BYTES = 256 * 1024
MAX_VALUES = 100_000  # with aliases expanded
MAX_DEPTH = 20
MAX_ERRORS_SHOWN = 10

Location = tuple[str | int, ...]

_TAG = "tag:yaml.org,2002:"
_NUMBER = r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?$"


class _Loader(yaml.SafeLoader):
    """Plain values as YAML 1.2 reads them: `no` and `1:30` are text, and `3e-3` is a number."""

    yaml_implicit_resolvers: dict[Any, Any] = {}


class _Dumper(yaml.SafeDumper):
    """Quotes text that either version of YAML would read as something else."""


for _name, _pattern in {
    "null": r"(~|null|Null|NULL|)$",
    "bool": r"(true|True|TRUE|false|False|FALSE)$",
    "int": r"[-+]?(0|[1-9][0-9_]*)$",
    "float": _NUMBER,
    "merge": r"<<$",
}.items():
    _Loader.add_implicit_resolver(_TAG + _name, re.compile(_pattern), None)
    _Dumper.add_implicit_resolver(_TAG + _name, re.compile(_pattern), None)


def load_config(path: Path, overrides: Sequence[str] = ()) -> Config:
    """The config in `path` with each `a.b=value` applied, and its paths made absolute."""
    values, lines = _parse(_read(path), str(path))
    if not isinstance(values, dict):
        raise UserError(f"{path}: a config needs the keys `directions` and `data`.")
    origins = {location: f"{path}, line {line}" for location, line in lines.items()}
    origins[()] = str(path)
    return _validated(values, origins, overrides, path.absolute().parent)


def with_overrides(config: Config, overrides: Sequence[str]) -> Config:
    """`config` with each `a.b=value` applied. Relative paths start from the current folder."""
    return _validated(config.model_dump(mode="json"), {(): "--set"}, overrides, Path.cwd())


def _validated(
    values: dict[str, Any], origins: dict[Location, str], overrides: Sequence[str], folder: Path
) -> Config:
    for override in overrides:
        changed = _apply(override, values)
        origins = {at: text for at, text in origins.items() if at[: len(changed)] != changed}
        for end in range(1, len(changed) + 1):
            origins.setdefault(changed[:end], f"--set {override}")

    training = values.get("training")
    if isinstance(training, dict) and isinstance(training.get("init_from"), str):
        training["init_from"] = str(absolute_path(Path(training["init_from"]), folder))
    try:
        return Config.model_validate(values, context={"folder": folder})
    except ValidationError as error:
        # A misspelt key also shows as a missing one; the misspelling is the cause.
        problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        messages = [_describe(problem, origins) for problem in problems[:MAX_ERRORS_SHOWN]]
        raise UserError("\n".join(dict.fromkeys(messages))) from None


def dump_config(config: Config) -> str:
    """Every key with its value, as YAML that `load_config` reads back equal."""
    return yaml.dump(config.model_dump(mode="json"), Dumper=_Dumper, sort_keys=False, width=100)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}. Name a YAML config file.") from None
    if len(content) > MAX_BYTES:
        raise UserError(f"{path}: a config is at most {MAX_BYTES // 1024} KB. Name a YAML config.")
    return content


def _parse(content: bytes | str, name: str) -> tuple[Any, dict[Location, int]]:
    """The document's values, and the line of each."""
    try:
        loader = _Loader(content)
        root = loader.get_single_node()
        if root is None:
            return None, {}
        lines = {}
        for count, (location, line) in enumerate(_walk(root, (), name)):
            if count > MAX_VALUES or len(location) > MAX_DEPTH:
                raise RecursionError
            lines[location] = line
        return _unshared(loader.construct_document(root)), lines
    except RecursionError:
        raise UserError(f"{name}: too many nested values or aliases. Write them out.") from None
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        where = f"{name}, line {mark.line + 1}" if mark else name
        problem = ", ".join(filter(None, (error.context, error.problem)))
        raise UserError(
            f"{where}: not valid YAML ({problem}). Use plain spaces (no tabs or no-break spaces), "
            "close every bracket, and put text with special characters in single quotes."
        ) from None
    except yaml.reader.ReaderError as error:
        line = content[: error.position].count(b"\n") + 1 if isinstance(content, bytes) else 1
        raise UserError(f"{name}, line {line}: {error.reason}. Save it as UTF-8 text.") from None
    except (ValueError, KeyError, AttributeError) as error:  # a value that its `!!tag` cannot read
        raise UserError(f"{name}: not valid YAML ({error}).") from None


def _walk(node: yaml.Node, location: Location, name: str) -> Iterator[tuple[Location, int]]:
    if isinstance(node, yaml.SequenceNode):
        for index, item in enumerate(node.value):
            yield (*location, index), item.start_mark.line + 1
            yield from _walk(item, (*location, index), name)
    elif isinstance(node, yaml.MappingNode):
        seen: dict[str, int] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise UserError(f"{name}, line {line}: a key must be a plain word.")
            if key.value in seen:
                raise UserError(
                    f"{name}, line {line}: `{key.value}` is already set on line "
                    f"{seen[key.value]}. Keep one of the two."
                )
            seen[key.value] = line
            yield (*location, key.value), line
            yield from _walk(value, (*location, key.value), name)


def _unshared(value: Any) -> Any:
    """A copy in which an override of one alias leaves the others alone."""
    if isinstance(value, dict):
        return {key: _unshared(item) for key, item in value.items()}
    return [_unshared(item) for item in value] if isinstance(value, list) else value


def _apply(override: str, values: dict[str, Any]) -> Location:
    name, equals, text = override.partition("=")
    keys = re.sub(r"\[(\d+)\]", r".\1", name.strip()).split(".")
    if not equals or not all(keys):
        raise UserError(f"--set {override}: write it as section.key=value.")
    location: Location = ()
    parent: Any = values
    for depth, word in enumerate(keys, 1):
        key: str | int = word
        if isinstance(parent, list):
            if not word.isdecimal() or int(word) >= len(parent):
                raise UserError(
                    f"--set {override}: `{_dotted(location)}` is a list of {len(parent)}. Give an "
                    "index, counting from 0, or set the whole list."
                )
            key = int(word)
        elif not isinstance(parent, dict):
            raise UserError(f"--set {override}: `{_dotted(location)}` has no keys under it.")
        elif parent.get(key) is None:
            parent[key] = {}
        if depth == len(keys):
            parent[key] = _parse(text, f"--set {override}")[0]
        parent = parent[key]
        location = (*location, key)
    return location


def _describe(problem: ErrorDetails, origins: dict[Location, str]) -> str:
    location = problem["loc"]
    origin = next(
        origins[location[:end]] for end in range(len(location), -1, -1) if location[:end] in origins
    )
    key, given = _dotted(location), problem["input"]
    if problem["type"] == "extra_forbidden":
        return f"{origin}: unknown key `{key}`. {_key_hint(location)}"
    if problem["type"] == "missing":
        return f"{origin}: `{key}` is missing. Add it."
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    if problem["type"] in ("model_type", "tuple_type"):
        message = "expected " + ("keys and values" if problem["type"] == "model_type" else "[a, b]")
    if problem["type"] != "value_error":
        message = f"{message[0].lower()}{message[1:]}, not {reprlib.repr(given)}"
    hint = ""
    if problem["type"] == "literal_error":
        choices = re.findall(r"'([^']*)'", problem["ctx"]["expected"])
        if close := difflib.get_close_matches(str(given).lower(), choices, n=1):
            hint = f" Did you mean `{close[0]}`?"
    return f"{origin}: {f'`{key}`: ' if key else ''}{message}.{hint}"


def _key_hint(location: Location) -> str:
    *section, word = (part for part in location if isinstance(part, str))
    known = list(_keys(Config))
    siblings = [key[-1] for key in known if list(key[:-1]) == section]
    close = difflib.get_close_matches(word.lower(), siblings, n=1)
    elsewhere = [_dotted(key) for key in known if key[-1] == word]
    if guesses := (elsewhere if len(elsewhere) == 1 else close or elsewhere):
        return f"Did you mean `{guesses[0]}`?"
    return f"The keys here are {', '.join(siblings)}."


def _keys(annotation: Any) -> Iterator[tuple[str, ...]]:
    """The path of every key under a type."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield (name,)
            yield from ((name, *rest) for rest in _keys(field.annotation))
    for argument in get_args(annotation):
        yield from _keys(argument)


def _dotted(location: Location) -> str:
    return ".".join(map(str, location))
