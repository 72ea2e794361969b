"""Prepare a public data set, and write a config.yaml that is ready for `tfpivot train`."""

import argparse
import inspect
import logging
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import yaml

from pipelines.datasets import (
    iapr,
    independent_captions,
    iwslt,
    low_resource,
    multi30k,
    multiun,
    tatoeba,
)
from pipelines.datasets.writing import Data
from tfpivot.errors import UserError
from tfpivot.files import write_text

# Each data set with the methods that can train on it. The first is the default; None is the recipe.
DATA_SETS: dict[str, tuple[Callable[..., Data], list[str | None]]] = {
    "low-resource": (low_resource.benchmark, [None, "supervised"]),
    "independent-captions": (independent_captions.captions, [None, "image_pivot"]),
    "multi30k": (multi30k.captions, [None, "grounded", "image_pivot"]),
    "multi30k-parallel": (multi30k.parallel, ["supervised"]),
    "multi30k-triangle": (multi30k.czech_triangle, [None, "triangle"]),
    "iapr": (iapr.captions, [None, "grounded", "image_pivot"]),
    "iapr-parallel": (iapr.parallel, ["supervised"]),
    "tatoeba": (tatoeba.triangle, [None, "triangle"]),
    "tatoeba-parallel": (tatoeba.parallel, ["supervised"]),
    "multiun": (multiun.triangle, [None, "triangle"]),
    "iwslt": (iwslt.triangle, [None, "triangle"]),
}


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


# The command-line form of the data sets' parameters. Defaults come from their signatures.
OPTIONS: dict[str, dict[str, Any]] = {
    "source": {"type": Path, "metavar": "DIR", "help": "the data set's folder"},
    "out": {"type": Path, "metavar": "DIR", "required": True, "help": "where to write"},
    "languages": {"nargs": 2, "default": ["de", "en"], "metavar": "CODE", "help": "default: de en"},
    "language": {"required": True, "metavar": "CODE", "help": "the rare language"},
    "images": {"type": Path, "help": "a folder of the photos, or their features .npz"},
    "photos": {"type": _positive, "metavar": "N", "help": "photos a side (default: all)"},
    "seed": {"type": int, "help": "seeds the split"},
    "shuffle_pictures": {"action": "store_true", "help": "a control: give captions wrong pictures"},
    "other_alphabet": {"metavar": "CODE", "help": "a control: spell this language in Cyrillic"},
    "true_pairs": {"type": int, "metavar": "N", "help": "add this many translated pairs"},
    "parallel_dev": {"action": "store_true", "help": "validate on translated pairs"},
    "size": {"type": _positive, "metavar": "N", "help": "training pairs (default: all)"},
    "monolingual": {"type": Path, "metavar": "FILE", "help": "plain text in the rare language"},
    "monolingual_share": {"type": float, "metavar": "SHARE", "help": "of the plain text, 0 to 1"},
    "withhold_fr_cs": {"action": "store_true", "help": "keep French-Czech for testing only"},
    "rich_size": {"type": _positive, "metavar": "N", "help": "English-French pairs"},
    "small_size": {"type": _positive, "metavar": "N", "help": "pairs in each small corpus"},
    "monolingual_size": {"type": _positive, "metavar": "N", "help": "plain sentences"},
    "held_out": {"type": _positive, "metavar": "N", "help": "pairs in each dev and test set"},
}


def main(argv: Sequence[str] | None = None) -> None:
    arguments = vars(_parser().parse_args(argv))
    prepare, _ = DATA_SETS[arguments.pop("name")]
    method = arguments.pop("method")
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    try:
        if method == "image_pivot" and arguments["images"] is None:
            raise UserError("image_pivot needs pictures. Give --images.")
        print(_write_config(arguments["out"] / "config.yaml", method, prepare(**arguments)))
    except (UserError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m pipelines.datasets", description=__doc__)
    names = parser.add_subparsers(dest="name", required=True, metavar="NAME")
    for name, (prepare, methods) in DATA_SETS.items():
        about = sys.modules[prepare.__module__].__doc__
        command = names.add_parser(name, help=prepare.__doc__, description=about)
        command.add_argument("--method", choices=list(filter(None, methods)), default=methods[0])
        for key, parameter in inspect.signature(prepare).parameters.items():
            option = dict(OPTIONS[key])
            if parameter.default is not parameter.empty:
                option["default"] = parameter.default
            if key == "source":  # a data set that can download its data accepts None
                option["required"] = parameter.annotation is Path
            command.add_argument(f"--{key.replace('_', '-')}", **option)
    return parser


def _write_config(path: Path, method: str | None, data: Data) -> Path:
    tested = [entry["languages"] for entry in data["test"]]
    directions = [direction for a, b in tested for direction in ([a, b], [b, a])]
    config = ({"method": method} if method else {}) | {"directions": directions, "data": data}
    text = yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True)
    if path.exists() and path.read_bytes() != text.encode():
        path = path.with_suffix(".new.yaml")
        logging.warning("The config.yaml already there differs, so it is kept beside the new one.")
    write_text(path, text)
    return path


if __name__ == "__main__":
    main()
