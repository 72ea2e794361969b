"""TA-NMT (Ren et al. 2018) and its baselines, which lift a rare language Z with a rich pair X–Y.
Each of the four rare directions has a network."""

import itertools
from collections.abc import Callable
from functools import partial

import tensorflow as tf

from tfpivot.config import Config
from tfpivot.corpus.contents import Corpus, Direction, signature_name
from tfpivot.corpus.triangle import Corners
from tfpivot.data.examples import Examples, in_batches
from tfpivot.errors import UserError
from tfpivot.networks.translators import named_weights
from tfpivot.papers.supervised import parallel_stage
from tfpivot.papers.triangle_losses import EStep, MStep, half_and_half
from tfpivot.papers.triangle_pairs import TrianglePairs
from tfpivot.papers.triangle_validation import reward_samples, validate_triangle
from tfpivot.training.checkpoint import Checkpoint
from tfpivot.training.likelihood import Likelihood
from tfpivot.training.method import Job, Method
from tfpivot.training.objective import Objective
from tfpivot.training.stage import Generated, Round, Stage, Validation


class Triangle(Method):
    def __init__(self, job: Job) -> None:
        self.corners = Corners.of(job.corpus)
        self.options, self.smoothing = job.config.triangle, job.config.training.label_smoothing
        super().__init__(job)
        self.pairs = TrianglePairs(self, self.corners)

    @staticmethod
    def texts(config: Config, corpus: Corpus) -> dict[str, list[str]]:
        return {language: corpus.training_text(language) for language in Corners.of(corpus)}

    def directions(self) -> list[Direction]:
        teachers = self.corners.rich if self.options.recipe == "teacher_student" else []
        return self.corners.rare + teachers

    def start(self) -> None:
        for direction in self.directions():
            self.networks[direction].start_from_links(
                self.pairs.mutual_links(direction), self.config.seed
            )

    def stages(self) -> list[Stage]:
        first, recipe = self.options.pretrain_share, self.options.recipe
        if recipe == "small_only":
            return [self._small_corpora(1.0)]
        teaching = self.options.teacher_share
        if recipe == "teacher_student" and not teaching:
            self._require_trained_teachers()
        teachers = [(partial(self._teacher, rich), teaching / 2) for rich in self.corners.rich]
        later: dict[str, list[tuple[Callable[[float], Stage], float]]] = {
            "teacher_student": [*teachers, (self._teacher_student, 1 - teaching)],
            "back_translation": [(self._back_translation, 1.0)],
            "ta_nmt": [(self._em, 1.0)],
            "ta_nmt_gi": [(self._back_translation, 0.5), (self._em, 0.5)],
        }
        stages = [stage((1 - first) * share) for stage, share in later[recipe] if share]
        for stage, following in itertools.pairwise(stages):
            if stage.trains_the_weights_of(following):
                # It ends at a high rate, so a cooled start would win and its work be lost.
                stage.may_keep_start = False
        return [self._small_corpora(first), *stages] if first else stages

    def _require_trained_teachers(self) -> None:
        assert self.config.training.init_from
        earlier = self.config.training.init_from / "checkpoint.npz"
        if not earlier.exists():  # removed since this run began
            return
        needed = named_weights([self.networks[direction] for direction in self.corners.rich])
        if needed.keys() - Checkpoint.read(earlier).groups["weights"].keys():
            raise UserError(
                f"training.init_from: {earlier.parent} has no teachers. Leave out "
                "`triangle.teacher_share`, or start from a run of `teacher_student`"
            )

    def _small_corpora(self, share: float) -> Stage:
        objectives = {signature_name(d): self._likelihood(d) for d in self.corners.rare}

        def generate(this: Round) -> Generated:
            return {
                signature_name(d): self.pairs.true(d, this, self.pairs.round_size)
                for d in self.corners.rare
            }

        return self._stage("small corpora", share, objectives, generate)

    def _teacher(self, direction: Direction, share: float) -> Stage:
        return parallel_stage(self, "teacher", direction, share)

    def _teacher_student(self, share: float) -> Stage:
        def made(this: Round) -> dict[Direction, Examples]:
            found, z = {}, self.corners.z
            for x, y in self.corners.rich:
                in_y, in_z = self.pairs.from_teacher((x, y), this, self.pairs.round_size)
                found[y, z] = self.pairs.made((y, z), in_y, in_z)
                found[z, y] = self.pairs.made((z, y), in_z, in_y)
            return found

        return self._mixed_stage("teacher-student", share, self.corners.rare, made)

    def _back_translation(self, share: float) -> Stage:
        directions = [
            d for d in self.corners.rare if d[1] != self.corners.z or self.pairs.monolingual
        ]

        def made(this: Round) -> dict[Direction, Examples]:
            return {
                d: self.pairs.back_translated(d, this, self.pairs.round_size) for d in directions
            }

        return self._mixed_stage("back-translation", share, directions, made)

    def _em(self, share: float) -> Stage:
        """In turn: E on p(z|x), M on p(y|z), and their mirror image."""
        z, kind = self.corners.z, self.options.e_step
        objectives: dict[str, Objective] = {}
        for x, y in self.corners.rich:
            if kind != "none":
                objectives[f"e_step/{x}_to_{z}"] = EStep(
                    self.networks[x, z], self.networks[y, z], kind, self.smoothing
                )
            objectives[f"m_step/{z}_to_{y}"] = MStep(self.networks[z, y], self.smoothing)

        def generate(this: Round) -> Generated:
            made = {}
            for x, y in self.corners.rich:
                bridged = self.pairs.bridged((x, y), this, self.pairs.round_size)
                expectation, maximisation = self.pairs.weighted(bridged)
                made[f"e_step/{x}_to_{z}"] = self._mixed((x, z), expectation, this)
                made[f"m_step/{z}_to_{y}"] = self._mixed((z, y), maximisation, this)
            return {name: made[name] for name in objectives}

        return self._em_stage(share, objectives, generate)

    def _mixed_stage(
        self,
        name: str,
        share: float,
        directions: list[Direction],
        made: Callable[[Round], dict[Direction, Examples]],
    ) -> Stage:
        objectives: dict[str, Objective] = {
            signature_name(d): MStep(self.networks[d], self.smoothing) for d in directions
        }

        def generate(this: Round) -> Generated:
            return {signature_name(d): self._mixed(d, part, this) for d, part in made(this).items()}

        return self._stage(name, share, objectives, generate, guarded=True)

    def _likelihood(self, direction: Direction) -> Objective:
        return Likelihood(self.networks[direction], self.smoothing)

    def _mixed(self, direction: Direction, generated: Examples, this: Round) -> Examples:
        return half_and_half(generated, self.pairs.true(direction, this, len(generated["source"])))

    def _batch_scale(self, objective: Objective) -> float:
        share = self.options.e_step_batch if isinstance(objective, EStep) else 1.0
        return share / 2 if isinstance(objective, MStep) else share  # such a row holds two pairs

    def _em_stage(
        self, share: float, objectives: dict[str, Objective], generate: Callable[[Round], Generated]
    ) -> Stage:
        def validate() -> Validation:
            result = validate_triangle(self, self.corners)
            result.samples["rewards"] = reward_samples(self, self.pairs)
            return result

        return self._stage("EM", share, objectives, generate, guarded=True, validate=validate)

    def _stage(
        self,
        name: str,
        share: float,
        objectives: dict[str, Objective],
        generate: Callable[[Round], Generated],
        guarded: bool = False,
        validate: Callable[[], Validation] | None = None,
    ) -> Stage:
        settings = self.config.training
        for objective in objectives.values():
            # Separate networks already keep the cores busy.
            objective.splits_well = self.config.network.shared

        scales = {key: self._batch_scale(objective) for key, objective in objectives.items()}

        def batches(this: Round, generated: Generated) -> tf.data.Dataset:
            passes: dict[str, tf.data.Dataset] = {}
            for key, scale in sorted(scales.items(), key=lambda item: -item[1]):
                size = settings.model_copy(
                    update={
                        "batch_tokens": max(1, int(settings.batch_tokens * scale)),
                        "batch_sentences": settings.batch_sentences
                        and max(1, int(settings.batch_sentences * scale)),
                    }
                )
                # The pass with the largest batches ends the round.
                passes[key] = in_batches(generated[key], size, this.seed).repeat(
                    None if passes else 1
                )
            return tf.data.Dataset.zip(passes)

        validate = validate or partial(validate_triangle, self, self.corners)
        rounds = self.pairs.records[self.corners.rich[0]].count / self.pairs.round_size
        return Stage(
            name, share, objectives, batches, validate, generate, rounds, may_keep_start=guarded
        )
