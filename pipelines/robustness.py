"""How much a model loses when sentences hold spans or names, or are typed in another way."""

import argparse
import itertools
import random
from collections.abc import Callable
from pathlib import Path

import regex

from pipelines.runs import print_table, run_command
from tfpivot.deploy.translator import choose_direction, open_translator
from tfpivot.errors import UserError
from tfpivot.scoring.metrics import chrf

Translate = Callable[[list[str]], list[str]]

SPANS = [
    *["70418", "3,75", "$1,480.90", "09.11.2031", "17:45", "%s", "%1$d", "{user}", "[X14X]"],
    *["https://example.net/a?b=1", "ida@example.net", "&amp;", "<img/>", "🦊", "Ｑｉ"],
]
NAMES = 100
SENTENCES_IN_A_TEXT = 4


def planted(sentence: str, span: str, chance: random.Random) -> str:
    """Between two words, or two characters if the sentence has no spaces."""
    if spaces := [place for place, character in enumerate(sentence) if character == " "]:
        place = chance.choice(spaces)
        return f"{sentence[:place]} {span}{sentence[place:]}"
    middle = len(sentence) // 2
    return f"{sentence[:middle]} {span} {sentence[middle:]}"


def made_up_name(chance: random.Random) -> str:
    syllables = [chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(3)]
    return ("".join(syllables) + chance.choice(["", "n", "r", "k"])).capitalize()


def grouped(sentences: list[str], start: str, between: str) -> list[str]:
    return [
        between.join(start + sentence for sentence in sentences[first:][:SENTENCES_IN_A_TEXT])
        for first in range(0, len(sentences), SENTENCES_IN_A_TEXT)
    ]


def title_case(sentence: str) -> str:
    return regex.sub(r"(?<!\S)\p{Ll}", lambda letter: letter[0].title(), sentence)


def with_soft_hyphens(sentence: str) -> str:
    return regex.sub(r"\pL{3}(?=\pL{3})", "\\g<0>\u00ad", sentence)


def measure(translate: Translate, sources: list[str], references: list[str]) -> list[list[str]]:
    """A row for each way of writing: chrF without case, its loss, and what survived."""
    plain = translate(sources)
    chance = random.Random(0)

    def score(texts: list[str], wanted: list[str]) -> float:
        return chrf([text.lower() for text in texts], [text.lower() for text in wanted])

    def row(name: str, found: list[str], start: str | None = None, survived: str = "") -> list[str]:
        """With a `start`, sentences are in groups. So are the plain ones that they are held to."""
        own = [plain[: len(found)], references[: len(found)]]
        base, wanted = (
            own if start is None else (grouped(x, start, " ") for x in (plain, references))
        )
        figure = score(found, wanted)
        return [name, f"{figure:.1f}", f"{score(base, wanted) - figure:.1f}", survived]

    def carrying(name: str, spans: list[str]) -> list[str]:
        found = translate([planted(*pair, chance) for pair in zip(sources, spans, strict=False)])
        pairs = list(zip(found, spans, strict=False))
        survived = sum(text.count(span) == 1 for text, span in pairs)
        rest = [text.replace(span, "") for text, span in pairs]
        return row(name, rest, survived=f"{survived} of {len(pairs)}")

    # Cherokee's letters count as capitals, and `lower` would turn them into another alphabet.
    small = [regex.sub(r"[^\p{Cherokee}]+", lambda run: run[0].lower(), text) for text in sources]
    return [
        row("plain", plain),
        carrying("one span", list(itertools.islice(itertools.cycle(SPANS), len(sources)))),
        carrying("one unseen name", [made_up_name(chance) for _ in range(NAMES)]),
        row("capitals", translate([sentence.upper() for sentence in sources])),
        row("Title Case", translate(list(map(title_case, sources)))),
        row("soft hyphens", translate(list(map(with_soft_hyphens, sources)))),
        row("lower-case paragraphs", translate(grouped(small, "", " ")), start=""),
        row("bullet lists", translate(grouped(sources, "• ", "\n")), start="• "),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a run, an export or grpc://host:port/name")
    parser.add_argument("sources", type=Path, help="dev sentences, one a line")
    parser.add_argument("references", type=Path, help="their translations")
    parser.add_argument("--from", dest="source")
    parser.add_argument("--to", dest="target")
    parser.add_argument("--count", type=int, default=200, help="how many sentences to use")
    arguments = parser.parse_args()
    sources, references = (
        path.read_text("utf-8").splitlines() for path in (arguments.sources, arguments.references)
    )
    if len(sources) != len(references):
        raise UserError(f"{arguments.sources} and {arguments.references} differ in their lines")
    with open_translator(arguments.model) as translator:
        direction = choose_direction(translator.directions, arguments.source, arguments.target)
        rows = measure(
            lambda texts: [found.text for found in translator.translate(texts, direction)],
            sources[: arguments.count],
            references[: arguments.count],
        )
    print_table(" to ".join(direction), ["text", "chrF", "lost", "survived"], rows)


if __name__ == "__main__":
    run_command(main)
