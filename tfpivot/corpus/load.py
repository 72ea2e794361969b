"""From a config's `data` section to a corpus that is safe to train and to score on."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from pydantic import ValidationError

from tfpivot.config import Config
from tfpivot.config.data import CaptionSource, ParallelSource, TextSource
from tfpivot.corpus import readers
from tfpivot.corpus.contents import Caption, Corpus, Direction, Pair
from tfpivot.corpus.held_out import SentenceSet, choose_groups, choose_pairs
from tfpivot.corpus.inspection import IN_DEV, IN_TEST, Inspection, SourceReport
from tfpivot.corpus.needs import require_data, unused_data_notes
from tfpivot.corpus.parts import Cells, Part, read_part, require_rows
from tfpivot.corpus.pictures import PictureIndex
from tfpivot.corpus.swaps import warn_of_swaps
from tfpivot.errors import UserError

log = logging.getLogger(__name__)

ROLES = ("captions", "dev_captions", "monolingual", "parallel", "dev", "test", "dictionary")
TRAINING_ROLES = ("captions", "monolingual", "parallel")
EXAMPLES = 3

Parts = dict[str, list[Part]]


def load_corpus(config: Config) -> tuple[Corpus, Inspection]:
    data = config.data
    parts = {
        role: [
            _read(role, source, None if role == "test" else data.max_words)
            for source in getattr(data, role)
        ]
        for role in ROLES
    }
    inspection = Inspection([part.report for role in ROLES for part in parts[role]])
    inspection.notes += unused_data_notes(config)
    warn_of_swaps([part for role in ROLES for part in parts[role]])
    pictures = _find_pictures(config, parts)

    # Chosen before any leak is removed, so that the test set has no say in the choice.
    dev_pairs = _choose_dev_pairs(config, parts)
    dev_groups = _choose_dev_groups(config, parts, pictures)
    _remove_leaks(parts)

    corpus = Corpus()
    _hold_out_pairs(dev_pairs, parts, corpus)
    _hold_out_groups(dev_groups, parts, pictures, corpus)
    _fill(corpus, parts, pictures)
    require_data(config, corpus)
    return corpus, inspection


def read_pairs(
    paths: Sequence[Path], direction: Direction, encoding: str | None = None
) -> list[Pair]:
    """A test set: one file of any parallel format, or two aligned files, the source first."""
    if len(paths) not in (1, 2):
        raise UserError(f"give one parallel file or two aligned files, not {len(paths)}")
    files = {"path": paths[0]} if len(paths) == 1 else {"paths": paths}
    try:
        source = ParallelSource.model_validate(
            {"languages": direction, "encoding": encoding, **files}
        )
    except ValidationError as error:
        raise UserError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
    part = _read("test", source, None)
    warn_of_swaps([part])
    for warning in part.report.warnings:
        log.warning("warning: %s: %s", part.report.name, warning)
    if part.report.dropped:
        log.warning("%s: %s", part.report.name, part.report.counts())
    return cast(list[Pair], part.rows)


def _read(
    role: str, source: TextSource | CaptionSource | ParallelSource, max_words: int | None
) -> Part:
    if isinstance(source, ParallelSource):
        report = SourceReport(role, source.files, source.languages)
        rows = readers.pair_rows(source)
    else:
        report = SourceReport(role, (source.path,), (source.language,))
        if isinstance(source, CaptionSource):
            rows = readers.caption_rows(source)
        else:
            rows = readers.sentence_rows(source)
    part = read_part(report, rows, max_words)
    require_rows(part)
    report.examples = part.rows[:EXAMPLES]
    return part


def _find_pictures(config: Config, parts: Parts) -> dict[str, str | None]:
    """For each name that a caption gives, the picture's own name."""
    images = config.data.images
    if images is None or config.method not in ("grounded", "image_pivot"):
        return {}
    from tfpivot.data.image_features import picture_names  # imports NumPy and Pillow

    names = picture_names(images)
    index = PictureIndex(names)
    captioned = parts["captions"] + parts["dev_captions"]
    written = {row[0] for part in captioned for row in part.rows}
    pictures = {name: index.find(name) for name in written}
    if not any(pictures[row[0]] for part in parts["captions"] for row in part.rows):
        first = parts["captions"][0] if parts["captions"] else None
        example = f"{first.report.name} names {first.rows[0][0]!r}" if first else "no captions"
        raise UserError(
            f"{images}: no caption names any of these pictures ({example}; the pictures have "
            f"names such as {names[:2]}). Correct `data.images` or `data.captions`."
        )
    for part in captioned:
        if missing := [row[0] for row in part.rows if not pictures[row[0]]]:
            part.report.notes["with a missing picture"] = len(missing)
            part.report.missing_pictures = list(dict.fromkeys(missing))[:EXAMPLES]
    return pictures


def _choose_dev_pairs(config: Config, parts: Parts) -> dict[Direction, list[Cells]]:
    if config.method not in ("supervised", "triangle"):
        return {}
    covered = [set(part.languages) for part in parts["dev"]]
    wanted = list(config.directions)
    if config.method == "triangle" and not any(
        set(part.languages) in map(set, wanted) for part in parts["parallel"] + parts["dev"]
    ):
        # No exported direction has pairs, so the smallest corpus has to judge the model.
        smallest = sorted(parts["parallel"], key=lambda part: len(part.rows))[:1]
        wanted += [cast(Direction, part.languages) for part in smallest]
    chosen = {}
    for direction in wanted:
        if set(direction) not in covered:
            covered.append(set(direction))
            pairs = [
                row if part.languages == direction else row[::-1]
                for part in parts["parallel"]
                if set(part.languages) == set(direction)
                for row in part.rows
            ]
            chosen[direction] = choose_pairs(pairs, config.seed)
    return chosen


def _choose_dev_groups(
    config: Config, parts: Parts, pictures: dict[str, str | None]
) -> dict[str, set[str]]:
    if config.method not in ("grounded", "image_pivot"):
        return {}
    chosen = {}
    for language in config.languages:
        if not _in_language(parts["dev_captions"], language):
            sizes = Counter(
                _group(row, pictures)
                for part in _validation_donors(parts, language)
                for row in part.rows
                if config.method == "grounded" or pictures.get(row[0])
            )
            chosen[language] = choose_groups(sizes, config.seed)
    return chosen


def _in_language(parts: list[Part], language: str) -> list[Part]:
    return [part for part in parts if part.languages == (language,)]


def _validation_donors(parts: Parts, language: str) -> list[Part]:
    return _in_language(parts["captions"], language) or _in_language(parts["monolingual"], language)


def _group(row: Cells, pictures: dict[str, str | None]) -> str:
    """A caption's picture, or the text itself where no picture is named."""
    if len(row) == 2 and row[0]:
        return pictures.get(row[0]) or row[0]
    return row[-1].casefold()


def _remove_leaks(parts: Parts) -> None:
    test = SentenceSet(parts["test"])
    dev = SentenceSet(parts["dev"] + parts["dev_captions"])
    for role in TRAINING_ROLES:
        for part in parts[role]:
            part.drop(IN_TEST, test.meets(part.languages))
            part.drop(IN_DEV, dev.meets(part.languages))
            if not part.rows:
                part.report.warnings.append("every row is also in the dev or test set")
    for part in parts["dev"] + parts["dev_captions"]:
        if shared := sum(map(test.meets(part.languages), part.rows)):
            part.report.warnings.append(
                f"{shared:,} dev rows share a sentence with the test set, "
                "so the choice of checkpoint can flatter the test score"
            )


def _hold_out_pairs(chosen: dict[Direction, list[Cells]], parts: Parts, corpus: Corpus) -> None:
    test = SentenceSet(parts["test"])
    held = SentenceSet()
    for direction, pairs in chosen.items():
        in_test = test.meets(direction)
        pairs = [pair for pair in pairs if not in_test(pair)]
        corpus.dev.add(direction, cast(list[Pair], pairs))
        for pair in pairs:
            held.add(direction, pair)
    if corpus.dev:
        for role in TRAINING_ROLES:
            for part in parts[role]:
                part.hold_out(held.meets(part.languages))


def _hold_out_groups(
    chosen: dict[str, set[str]], parts: Parts, pictures: dict[str, str | None], corpus: Corpus
) -> None:
    for language, groups in chosen.items():

        def is_chosen(row: Cells, groups: set[str] = groups) -> bool:
            return _group(row, pictures) in groups

        for part in _validation_donors(parts, language):
            if held := [_caption(row, pictures) for row in part.rows if is_chosen(row)]:
                corpus.dev_captions.setdefault(language, []).extend(held)
                part.hold_out(is_chosen)


def _caption(row: Cells, pictures: dict[str, str | None]) -> Caption:
    return Caption(pictures.get(row[0]) if len(row) == 2 else None, row[-1])


def _fill(corpus: Corpus, parts: Parts, pictures: dict[str, str | None]) -> None:
    for role in ("captions", "dev_captions"):
        for part in parts[role]:
            captions = getattr(corpus, role).setdefault(part.languages[0], [])
            captions.extend(_caption(row, pictures) for row in part.rows)
    for part in parts["monolingual"]:
        corpus.monolingual.setdefault(part.languages[0], []).extend(row[0] for row in part.rows)
    for role in ("parallel", "dev", "test", "dictionary"):
        for part in parts[role]:
            getattr(corpus, role).add(part.languages, part.rows)
