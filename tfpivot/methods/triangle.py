"""Lifting a rare language Z with a rich pair X–Y: our shared model, and TA-NMT (Ren et al. 2018)
with its baselines."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from tfpivot.config import Config
from tfpivot.corpus.contents import Corpus, Direction, signature_name
from tfpivot.corpus.triangle import Corners
from tfpivot.data.examples import Examples, concatenate, in_batches
from tfpivot.methods.method import Job, Method
from tfpivot.methods.supervised import Likelihood, parallel_stage
from tfpivot.methods.triangle_losses import EStep, MStep, half_and_half
from tfpivot.methods.triangle_pairs import TrianglePairs
from tfpivot.methods.triangle_validation import reward_samples, validate_triangle
from tfpivot.training.objective import Objective
from tfpivot.training.stage import Generated, Round, Stage, Validation

BACK_TRANSLATION_TEMPERATURE = 0.5
E_STEP_BATCH_SHARE = 0.25  # in the shared model, beside a full batch of everything else


class Triangle(Method):
    def __init__(self, job: Job) -> None:
        self.corners = Corners.of(job.corpus)
        self.options, self.smoothing = job.config.triangle, job.config.training.label_smoothing
        super().__init__(job)

    @staticmethod
    def languages(config: Config, corpus: Corpus) -> list[str]:
        return sorted(Corners.of(corpus))

    def directions(self) -> list[Direction]:
        needs_rich = self.options.recipe in ("shared", "teacher_student")
        return self.corners.rare + self.corners.rich * needs_rich

    def stages(self) -> list[Stage]:
        self.pairs = TrianglePairs(self, self.corners)
        first, recipe = self.options.pretrain_share, self.options.recipe
        rest = 1 - first
        if recipe == "shared":
            return [self._all_pairs(first), self._shared_em(rest)]
        if recipe == "small_only":
            return [self._small_corpora(1.0)]
        if recipe == "teacher_student":
            teachers = [
                parallel_stage(self, f"teacher {signature_name(d)}", [d], rest / 4)
                for d in self.corners.rich
            ]
            return [self._small_corpora(first), *teachers, self._teacher_student(rest / 2)]
        later = {
            "back_translation": [self._back_translation],
            "ta_nmt": [self._em],
            "ta_nmt_gi": [self._back_translation, self._em],
        }[recipe]
        return [self._small_corpora(first), *(stage(rest / len(later)) for stage in later)]

    # Our recipe: one network for all six directions.

    def _all_pairs(self, share: float) -> Stage:
        def generate(this: Round) -> Generated:
            # Square-root sampling: small corpora recur more often, but do not crowd out the rich.
            counts = {d: self._count(d, 2 * self.pairs.round_size) for d in self.pairs.records}
            return {
                "cross_entropy": concatenate(
                    [self.pairs.true(d, this, n) for d, n in counts.items()]
                )
            }

        stage = self._stage(
            "all pairs", share, {"cross_entropy": self._likelihood(self.corners.rich[0])}, generate
        )
        stage.rounds_per_epoch /= 2
        stage.cools_down = False
        return stage

    def _shared_em(self, share: float) -> Stage:
        pairs, z, size = self.pairs, self.corners.z, self.pairs.round_size
        network = self.networks[self.corners.rich[0]]
        objectives: dict[str, Objective] = {"m_step": self._likelihood(self.corners.rich[0])}
        # The E-step needs a p(z|y) that true pairs have taught.
        if self.options.e_step != "none" and all(d in pairs.records for d in self.corners.rare):
            objectives["e_step"] = EStep(network, network, self.options.e_step, self.smoothing)

        def generate(this: Round) -> Generated:
            parts = [pairs.true(d, this, self._count(d, size // 2 + 1)) for d in pairs.records]
            expectations = []
            for x, y in self.corners.rich:
                if (x, z) in pairs.records:
                    expectation, maximisation = pairs.through_rare((x, y), this, size)
                    expectations.append(self._mixed((x, z), expectation, this))
                    into_z, out_of_z = pairs.from_teacher(
                        (x, y), this, self._count((x, z), size // 2 + 1)
                    )
                    # A made target passes on the teacher's stammering, so it is a last resort.
                    parts += [maximisation, into_z] + [out_of_z] * ((z, y) not in pairs.records)
                else:  # x gives no z′, so y must
                    parts.append(pairs.back_translated((z, y), this, size))
                if pairs.monolingual:
                    count = min(size, pairs.monolingual.count)
                    parts.append(
                        pairs.back_translated((x, z), this, count, BACK_TRANSLATION_TEMPERATURE)
                    )
            made = {"m_step": concatenate(parts), "e_step": concatenate(expectations)}
            return {name: made[name] for name in objectives}

        return self._stage("EM", share, objectives, generate, guarded=True)

    def _count(self, direction: Direction, of_rich: int) -> int:
        records = self.pairs.records
        return int(
            np.ceil(
                of_rich * (records[direction].count / records[self.corners.rich[0]].count) ** 0.5
            )
        )

    # The paper's recipes: a network for each of the four rare directions.

    def _small_corpora(self, share: float) -> Stage:
        objectives = {signature_name(d): self._likelihood(d) for d in self.corners.rare}

        def generate(this: Round) -> Generated:
            return {
                signature_name(d): self.pairs.true(d, this, self.pairs.round_size)
                for d in self.corners.rare
            }

        return self._stage("small corpora", share, objectives, generate)

    def _teacher_student(self, share: float) -> Stage:
        def made(this: Round) -> dict[Direction, Examples]:
            found, z = {}, self.corners.z
            for x, y in self.corners.rich:
                found[y, z], found[z, y] = self.pairs.from_teacher(
                    (x, y), this, self.pairs.round_size
                )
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
                expectation, maximisation = self.pairs.through_rare(
                    (x, y), this, self.pairs.round_size
                )
                made[f"e_step/{x}_to_{z}"] = self._mixed((x, z), expectation, this)
                made[f"m_step/{z}_to_{y}"] = self._mixed((z, y), maximisation, this)
            return {name: made[name] for name in objectives}

        return self._stage("EM", share, objectives, generate, guarded=True)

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

    # What the recipes share.

    def _likelihood(self, direction: Direction) -> Objective:
        return Likelihood(self.networks[direction], self.smoothing)

    def _mixed(self, direction: Direction, generated: Examples, this: Round) -> Examples:
        return half_and_half(generated, self.pairs.true(direction, this, len(generated["source"])))

    def _stage(
        self,
        name: str,
        share: float,
        objectives: dict[str, Objective],
        generate: Callable[[Round], Generated],
        guarded: bool = False,
    ) -> Stage:
        settings = self.config.training

        def batches(this: Round, generated: Generated) -> tf.data.Dataset:
            passes: dict[str, tf.data.Dataset] = {}
            for key, objective in objectives.items():
                scale = E_STEP_BATCH_SHARE if key == "e_step" else 1.0
                scale /= 2 if isinstance(objective, MStep) else 1  # a row holds two pairs
                size = settings.model_copy(
                    update={
                        "batch_tokens": max(1, int(settings.batch_tokens * scale)),
                        "batch_sentences": settings.batch_sentences
                        and max(1, int(settings.batch_sentences * scale)),
                    }
                )
                # The first objective's pass ends the round.
                passes[key] = in_batches(generated[key], size, this.seed).repeat(
                    None if passes else 1
                )
            return tf.data.Dataset.zip(passes)

        def validate() -> Validation:
            result = validate_triangle(self, self.corners)
            if any(isinstance(objective, EStep) for objective in objectives.values()):
                result.samples["rewards"] = reward_samples(self, self.pairs)
            return result

        rounds = self.pairs.records[self.corners.rich[0]].count / self.pairs.round_size
        return Stage(
            name, share, objectives, batches, validate, generate, rounds, may_keep_start=guarded
        )
