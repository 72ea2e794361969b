"""From a config's `data` section to a corpus that is safe to train and to score on."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from pydantic import ValidationError

from tfpivot.config import Config
from tfpivot.config.data import ParallelSource
from tfpivot.corpus.contents import Corpus, Direction, Pair
from tfpivot.corpus.disagreements import note_disagreements
from tfpivot.corpus.image_features import load_features, picture_names
from tfpivot.corpus.inspection import EXAMPLES, Inspection
from tfpivot.corpus.leaks import separate, warn_of_shared_pictures
from tfpivot.corpus.lookalikes import warn_of_lookalikes
from tfpivot.corpus.memory import as_bitexts, outrank
from tfpivot.corpus.needs import require_data, unused_data_notes
from tfpivot.corpus.parts import Parts
from tfpivot.corpus.pictures import PictureIndex, Pictures, as_caption
from tfpivot.corpus.profiles import Profiles
from tfpivot.corpus.seen import SentenceSet
from tfpivot.corpus.sources import SPLIT_ROLES, finish, read_role, read_source
from tfpivot.corpus.splitting import find_pieces
from tfpivot.corpus.swaps import warn_of_swaps
from tfpivot.corpus.token_limit import estimated_tokens
from tfpivot.errors import UserError

log = logging.getLogger(__name__)

ROLES = (
    *("captions", "dev_captions", "monolingual", "parallel", "dev", "test"),
    *("dictionary", "memory", "glossary"),
)


def load_corpus(config: Config, seen: SentenceSet | None = None) -> tuple[Corpus, Inspection]:
    """`seen` is what the weights of `training.init_from` were trained on. It is never scored."""
    parts = {role: read_role(config.data, role) for role in ROLES}
    every = [part for role in ROLES for part in parts[role]]
    inspection = Inspection([part.report for part in every])
    inspection.notes += unused_data_notes(config)
    _find_sentences(parts)
    warn_of_swaps(every)
    warn_of_lookalikes(every)
    pictures = _find_pictures(config, parts)
    if config.uses_pictures:
        warn_of_shared_pictures(parts["captions"], pictures)

    memory, glossary = as_bitexts(parts["memory"]), as_bitexts(parts["glossary"])
    corpus = separate(config, parts, pictures, seen or SentenceSet())
    corpus.memory, corpus.glossary = memory, glossary
    outrank(parts, config.directions)
    _fill(corpus, parts, pictures)
    inspection.count_tokens(estimated_tokens, estimate=True)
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
    part = read_source("test", source, None)
    warn_of_swaps([part])
    part.report.log(log)
    return cast(list[Pair], part.rows)


def _find_sentences(parts: Parts) -> None:
    profiles = Profiles(parts)
    for role in (*SPLIT_ROLES, "memory"):
        for part in parts[role]:
            find_pieces(part, profiles)
    for part in parts["monolingual"]:
        # Otherwise whole lines are held out for validation, and split after that.
        if 2 * sum(map(part.is_too_long, part.pieces)) > len(part.rows):
            part.split_rows()
    for role in SPLIT_ROLES:
        for part in parts[role]:
            finish(part)
    for role in ("parallel", "memory", "dev", "test"):
        for part in parts[role]:
            note_disagreements(part, profiles)


def _find_pictures(config: Config, parts: Parts) -> Pictures:
    images = config.data.images
    if images is None or not config.uses_pictures:
        return {}
    names = picture_names(images) if images.is_dir() else load_features(images).names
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


def _fill(corpus: Corpus, parts: Parts, pictures: Pictures) -> None:
    for role in ("captions", "dev_captions"):
        for part in parts[role]:
            captions = getattr(corpus, role).setdefault(part.languages[0], [])
            captions.extend(as_caption(row, pictures) for row in part.rows)
    for part in parts["monolingual"]:
        corpus.monolingual.setdefault(part.languages[0], []).extend(row[0] for row in part.rows)
    for role in ("dev", "test", "dictionary"):
        for part in parts[role]:
            getattr(corpus, role).add(part.languages, part.rows)
    for part in parts["parallel"] + parts["memory"]:
        part.report.split += sum(row in part.pieces for row in part.rows)
        pairs = [piece for row in part.rows for piece in part.pieces_of(row)]
        corpus.parallel.add(cast(Direction, part.languages), cast(list[Pair], pairs))
    for role in ("captions", "monolingual", "parallel", "memory"):
        for part in parts[role]:
            for row in part.rows:
                part.report.long_rows.consider(part.pieces_of(row))
