"""What every verb's command line shares: arguments, progress on stderr, exit statuses."""

import argparse
import importlib
import logging
import os
import sys
from collections.abc import Sequence
from types import ModuleType

from tfpivot import __version__
from tfpivot.errors import UserError

VERBS = ("train", "translate", "evaluate", "export", "serve", "features", "check", "demo")


def main(argv: Sequence[str] | None = None) -> None:
    """`tfpivot VERB ...`"""
    parser = argparse.ArgumentParser(
        prog="tfpivot", description="Build a translator from little or no parallel text."
    )
    parser.add_argument("--version", action="version", version=__version__)
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="VERB")
    for name in VERBS:
        verb = _module(name)
        verb.add_arguments(verbs.add_parser(name, help=verb.__doc__, description=verb.__doc__))
    arguments = parser.parse_args(argv)
    _run(_module(arguments.verb), arguments)


def run_verb(name: str) -> None:
    """`python -m tfpivot.VERB ...`"""
    main([name, *sys.argv[1:]])


def add_overrides(parser: argparse.ArgumentParser, example: str) -> None:
    parser.add_argument(
        "--set",
        action="extend",
        nargs="+",
        default=[],
        dest="overrides",
        metavar="KEY=VALUE",
        help=f"override a key of the config, such as {example}",
    )


def show_progress() -> None:
    """Send the package's log messages to standard error."""
    log = logging.getLogger("tfpivot")
    if not log.handlers:
        log.addHandler(logging.StreamHandler(sys.stderr))
    log.setLevel(logging.INFO)
    log.propagate = False


def _module(verb: str) -> ModuleType:
    return importlib.import_module(f"tfpivot.{verb}")


def _run(verb: ModuleType, arguments: argparse.Namespace) -> None:
    show_progress()
    try:
        verb.run(arguments)
    except BrokenPipeError:
        # The reader has gone, as `head` does; keep Python's flush at exit quiet too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (UserError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
