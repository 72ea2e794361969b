"""The sentences that a run's weights have been trained on, here or in the runs before it."""

from contextlib import suppress
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

from tfpivot.config import Config
from tfpivot.config.file import load_config
from tfpivot.corpus.contents import Corpus
from tfpivot.corpus.load import load_corpus
from tfpivot.corpus.seen import SentenceSet
from tfpivot.corpus.sources import read_role
from tfpivot.errors import UserError
from tfpivot.run.identity import Identity
from tfpivot.run.run_folder import RunFolder


class Seen(NamedTuple):
    sentences: SentenceSet
    unrecorded: list[str]  # runs behind the weights whose sentences could not be found out

    def warnings(self) -> list[str]:
        return [
            f"it is not known which sentences {run} was trained on. "
            "Any of them in a dev or test set make its score too high"
            for run in self.unrecorded
        ]


def seen_by(run: RunFolder, later: tuple[Path, ...] = ()) -> Seen:
    """A run of format 2 stores no such set, so it is rebuilt, which takes TensorFlow."""
    if run.seen.exists():
        return Seen(SentenceSet.load(run.seen), Identity.read(run.identity).unrecorded)
    inherited, unrecorded = inherited_by(run, later)
    if (own := _rebuilt(run)) is None:
        return Seen(inherited, [*unrecorded, str(run.path)])
    return Seen(own | inherited, unrecorded)


def inherited_by(run: RunFolder, later: tuple[Path, ...] = ()) -> Seen:
    """What its weights had seen when it began. `later` are runs that started from it."""
    identity = Identity.read(run.identity)
    if run.inherited.exists():
        return Seen(SentenceSet.load(run.inherited), identity.unrecorded)
    if not (source := identity.settings["training.init_from"]):
        return Seen(SentenceSet(), [])
    earlier, later = RunFolder(Path(source)), (*later, run.path.resolve())
    # A run may have been moved into the place of the one that it started from.
    if earlier.identity.exists() and earlier.path.resolve() not in later:
        return seen_by(earlier, later)
    return Seen(SentenceSet(), [source])


def leave_unscored(corpus: Corpus, seen: SentenceSet) -> int:
    """Takes seen rows out of the dev and test sets, and counts them."""
    sets: list[tuple[tuple[str, ...], list[Any]]] = [*corpus.dev.by_languages.items()]
    sets += corpus.test.by_languages.items()
    sets += [((language,), rows) for language, rows in corpus.dev_captions.items()]
    count = 0
    for languages, rows in sets:
        found = seen.meets(languages, rows)
        rows[:] = compress(rows, ~found)
        count += int(found.sum())
    return count


def _rebuilt(run: RunFolder) -> SentenceSet | None:
    from_records = None
    if any(run.records.glob("*/*/*.tfrecord")):
        from tfpivot.run.released import sentences_in_records

        from_records = sentences_in_records(run)
    with suppress(UserError):  # its files may be gone
        config = load_config(run.config)
        if from_records is None:
            return _in_files(config)
        # Records have no dictionary, and spell rare words of a word vocabulary as <unk>.
        if config.vocabulary.kind == "words":
            return from_records | _in_files(config)
        for part in read_role(config.data, "dictionary"):
            from_records.add(part.languages, part.rows)
    return from_records


def _in_files(config: Config) -> SentenceSet:
    return SentenceSet.trained_on(load_corpus(config)[0])
