"""What `train` finds out before it writes anything: the settings in force, the data, and
whether they are those of the run in the folder. No TensorFlow."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from tfpivot.config import Config
from tfpivot.corpus.contents import Corpus
from tfpivot.corpus.inspection import Inspection
from tfpivot.corpus.load import load_corpus
from tfpivot.corpus.seen import SentenceSet
from tfpivot.errors import UserError
from tfpivot.recipe.sizing import sized
from tfpivot.run import released, settings
from tfpivot.run.digests import IMAGES, corpus_digests, files_digest
from tfpivot.run.identity import Identity, differences
from tfpivot.run.run_folder import RunFolder
from tfpivot.run.seen import Seen, inherited_by, leave_unscored, seen_by
from tfpivot.training.budget import Budget
from tfpivot.training.checkpoint import Checkpoint
from tfpivot.training.position import Position


class Reading(NamedTuple):
    config: Config  # with the values in force
    corpus: Corpus
    inspection: Inspection
    inherited: Seen  # by the weights of `training.init_from`


@dataclass
class Opened:
    run: RunFolder
    config: Config
    corpus: Corpus
    inspection: Inspection
    identity: Identity
    start: Checkpoint  # with no arrays in a new run
    inherited: SentenceSet
    seen: SentenceSet  # once it has trained
    checkpoint_time: int | None  # of the file that it resumes

    @property
    def resumes(self) -> bool:
        return self.checkpoint_time is not None

    @contextmanager
    def recorded_in(self, folder: RunFolder) -> Iterator[None]:
        """`folder` is locked. It is the run's own, but for a worker that is not the chief."""
        goes_on = folder is self.run and self.resumes
        if folder is self.run and _checkpoint_time(folder) != self.checkpoint_time:
            raise UserError(f"another trainer has just used {folder.path}; run the command again")
        with ExitStack() as stack:
            if not goes_on:
                stack.enter_context(folder.beginning(self.identity, self.config))
            if self.config.training.init_from:
                self.inherited.save(folder.inherited)
            self.seen.save(folder.seen)
            if goes_on:
                if not Identity.read(folder.identity).files:
                    # First, since the migration needs the budget that run.json had.
                    self.start.write(folder.checkpoint)
                folder.describe(self.identity, self.config)
            yield


def read_for_new_run(config: Config) -> Reading:
    """What `check` reports."""
    inherited = Seen(SentenceSet(), [])
    if config.training.init_from:
        earlier = RunFolder.trained(config.training.init_from)
        config = settings.fine_tuning(config, Identity.read(earlier.identity).settings)
        inherited = seen_by(earlier)
    corpus, inspection = load_corpus(config, inherited.sentences)
    inspection.notes += inherited.warnings()
    return Reading(sized(config, corpus), corpus, inspection, inherited)


def open_run(config: Config, run: RunFolder) -> Opened:
    stored, checkpoint_time = run.stored_identity(), _checkpoint_time(run)
    if stored and checkpoint_time is not None:
        reading, start, seen = _read_to_resume(config, run, stored)
    else:
        reading = read_for_new_run(config)
        start, seen = Checkpoint(Position(), {}), reading.inherited
    config, corpus = reading.config, reading.corpus
    identity = Identity(
        settings.shaping_weights(config),
        corpus_digests(config.data, corpus),
        files_digest(config.data),
        unrecorded=seen.unrecorded,
    )
    if stored and checkpoint_time is not None:
        _check_data(run, stored, identity, reading, seen.sentences)
        released.keep_to_languages(corpus, run)
        if count := leave_unscored(corpus, seen.sentences):
            note = f"{count:,} dev and test rows are not scored: this run has trained on them"
            reading.inspection.notes.append(note)
        reading.inspection.notes += seen.warnings()
    _adopt_budget(start.position, Budget.of(config.training), run)
    return Opened(
        run,
        config,
        corpus,
        reading.inspection,
        identity,
        start,
        reading.inherited.sentences,
        seen.sentences | SentenceSet.trained_on(corpus),
        checkpoint_time,
    )


def _checkpoint_time(run: RunFolder) -> int | None:
    exists = run.identity.exists() and run.checkpoint.exists()
    return run.checkpoint.stat().st_mtime_ns if exists else None


def _read_to_resume(
    config: Config, run: RunFolder, stored: Identity
) -> tuple[Reading, Checkpoint, Seen]:
    inherited = inherited_by(run)
    try:
        config = settings.resuming(config, stored.settings, run.path)
    except settings.Changed as changed:
        # So that one message names all that has to be undone.
        corpus, _ = load_corpus(config, inherited.sentences)
        data = differences(stored.data, corpus_digests(config.data, corpus))
        same_files = stored.files == files_digest(config.data)
        raise settings.Changed(run.path, ([] if same_files else data) + changed.changes) from None
    checkpoint = Checkpoint.read(run.checkpoint)
    if checkpoint.position.budget is None:
        released.migrate(checkpoint, stored.settings)
    reading = Reading(config, *load_corpus(config, inherited.sentences), inherited)
    return reading, checkpoint, seen_by(run)


def _check_data(
    run: RunFolder, stored: Identity, now: Identity, reading: Reading, seen: SentenceSet
) -> None:
    """The same files may give other rows: beside another test set, or in a later release."""
    changes = differences(stored.data, now.data)
    if changes and stored.data.get(IMAGES) == now.data.get(IMAGES):
        if stored.files:
            changes = [] if stored.files == now.files else changes
        elif released.has_same_files(run, reading.config, reading.corpus, seen):
            changes = []
    if changes:
        raise settings.Changed(run.path, changes)


def _adopt_budget(position: Position, budget: Budget, run: RunFolder) -> None:
    earlier = position.budget
    if earlier not in (None, budget) and position.share_spent(budget) >= 1:
        raise UserError(
            f"{run.path} has already taken {position.seconds / 60:.1f} minutes and "
            f"{position.step:,} steps. To train on, set training.max_minutes or "
            "training.max_steps above that. Nothing was changed"
        )
    position.adopt(budget)
