"""How well a model's flags pick out the translations that need a check.

python -m pipelines.flags RUN --from de --to en --pairs val.de val.en \
    --other-domain ted.de.xml ted.en.xml --other-language val.fr val.cs
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from tfpivot import api
from tfpivot.corpus.load import read_pairs
from tfpivot.deploy.translator import Translation
from tfpivot.scoring.metrics import sentence_chrf
from tfpivot.text import flags

COLUMNS = ["text", "sentences", *flags.WARNINGS, "any", "chrF, flagged", "chrF, the rest"]


def row(name: str, translations: Sequence[Translation], references: Sequence[str] = ()) -> str:
    flagged = [bool(flags.warnings(one.flags)) for one in translations]
    shares = [fmean(flag in one.flags for one in translations) for flag in flags.WARNINGS]
    cells = [name, str(len(translations)), *(f"{x:.1%}" for x in [*shares, fmean(flagged)])]
    scores = sentence_chrf([one.text for one in translations], references) if references else []
    for wanted in (True, False):
        group = [chrf for chrf, mark in zip(scores, flagged, strict=False) if mark == wanted]
        cells.append(f"{fmean(group):.1f}" if group else "")
    return _line(cells)


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model")
    parser.add_argument("--from", dest="source", required=True)
    parser.add_argument("--to", dest="target", required=True)
    files: dict[str, Any] = {"type": Path, "nargs": "+", "metavar": "FILE"}
    parser.add_argument("--pairs", required=True, help="pairs like the training text", **files)
    parser.add_argument("--other-domain", help="pairs of another kind", **files)
    parser.add_argument("--other-language", default=[], help="one sentence a line", **files)
    parser.add_argument("--most", type=int, default=1000, help="sentences of each text")
    arguments = parser.parse_args()
    direction, most = (arguments.source, arguments.target), arguments.most

    print(_line(COLUMNS), _line(["---"] * len(COLUMNS)), sep="\n")
    with api.open_translator(arguments.model) as translator:
        sources, references = zip(*read_pairs(arguments.pairs, direction)[:most], strict=True)
        print(row("own domain", translator.translate(sources, direction), references))
        print(row("target language", translator.translate(references, direction)))
        if arguments.other_domain:
            pairs = read_pairs(arguments.other_domain, direction)[:most]
            sources, references = zip(*pairs, strict=True)
            print(row("other domain", translator.translate(sources, direction), references))
        for path in arguments.other_language:
            lines = path.read_text("utf-8").splitlines()[:most]
            print(row(path.name, translator.translate(lines, direction)))


if __name__ == "__main__":
    main()
