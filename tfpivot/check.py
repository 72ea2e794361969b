"""Read a config's data without training: counts, drops and their reasons, leaks, and the plan."""

import argparse
import json
import sys
from pathlib import Path

from tfpivot import cli


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, metavar="CONFIG", help="a YAML config")
    parser.add_argument("--json", action="store_true", help="print the account as JSON")
    cli.add_overrides(parser, "data.max_words=80")


def run(arguments: argparse.Namespace) -> None:
    from tfpivot.config.file import load_config
    from tfpivot.run.checking import Account

    account = Account.of(load_config(arguments.config, arguments.overrides))
    if arguments.json:
        print(json.dumps(account.as_json(), indent=2))
    else:
        # A terminal that cannot show a script gets escapes, not a crash.
        encoding = sys.stdout.encoding or "utf-8"
        text = "\n".join(account.lines())
        print(text.encode(encoding, "backslashreplace").decode(encoding))


if __name__ == "__main__":
    cli.run_verb("check")
