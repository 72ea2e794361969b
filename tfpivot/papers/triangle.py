"""Lifting a rare language Z with a rich pair X–Y: our shared model, and TA-NMT (Ren et al. 2018)
with its baselines."""

from collections.abc import Callable
from functools import partial

import tensorflow as tf

from tfpivot.config import Config
from tfpivot.corpus.contents import Corpus, Direction, signature_name
from tfpivot.corpus.triangle import Corners
from tfpivot.data.examples import Examples, concatenate, in_batches
from tfpivot.methods.supervised import Likelihood, parallel_stage
from tfpivot.papers.triangle_losses import EStep, MStep, half_and_half
from tfpivot.papers.triangle_mixture import Mixture
from tfpivot.papers.triangle_pairs import TrianglePairs
from tfpivot.papers.triangle_validation import reward_samples, validate_triangle
from tfpivot.training.method import Job, Method
from tfpivot.training.objective import Objective
from tfpivot.training.stage import Generated, Round, Stage, Validation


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
        first, recipe = self.options.pretrain_share, self.options.recipe
        implied = self.corners.implied_pairs(self.corpus.parallel) if recipe == "shared" else None
        self.pairs = TrianglePairs(self, self.corners, implied)
        if recipe == "small_only":
            return [self._small_corpora(1.0)]
        opening = self._all_pairs if recipe == "shared" else self._small_corpora
        teachers = [partial(self._teacher, direction) for direction in self.corners.rich]
        later: dict[str, list[tuple[Callable[[float], Stage], float]]] = {
            "shared": [(self._shared_em, 1.0)],
            "teacher_student": [*((one, 0.25) for one in teachers), (self._teacher_student, 0.5)],
            "back_translation": [(self._back_translation, 1.0)],
            "ta_nmt": [(self._em, 1.0)],
            "ta_nmt_gi": [(self._back_translation, 0.5), (self._em, 0.5)],
        }
        stages = [stage((1 - first) * share) for stage, share in later[recipe]]
        return [opening(first), *stages] if first else stages

    # Our recipe: one network for all six directions.

    def _all_pairs(self, share: float) -> Stage:
        def generate(this: Round) -> Generated:
            if self._is_new(this):
                links = self.pairs.mutual_links([(a, b) for a, b in self.pairs.records if a < b])
                self.networks[self.corners.rich[0]].start_from_links(links, this.seed)
            return {"cross_entropy": Mixture(self.pairs).with_token_by_token(this)}

        objectives = {"cross_entropy": self._likelihood(self.corners.rich[0])}
        return self._stage("all pairs", share, objectives, generate)

    def _shared_em(self, share: float) -> Stage:
        pairs, z = self.pairs, self.corners.z
        network = self.networks[self.corners.rich[0]]
        objectives = {"m_step": self._likelihood(self.corners.rich[0])}
        # An E-step needs a p(z|y) that true pairs have taught.
        kind = self.options.e_step if pairs.has_both_small_corpora else "none"
        if kind != "none":
            objectives["e_step"] = EStep(network, network, kind, self.smoothing)

        def generate(this: Round) -> Generated:
            mixture = Mixture(pairs)
            bridged = mixture.bridged(this)
            made = {"m_step": mixture.with_translations(this, bridged)}
            if kind != "none":
                made["e_step"] = concatenate(
                    [self._mixed((one.rich[0], z), pairs.weighted(one)[0], this) for one in bridged]
                )
            return made

        return self._em_stage(share, objectives, generate)

    # The paper's recipes: a network for each of the four rare directions.

    def _small_corpora(self, share: float) -> Stage:
        objectives = {signature_name(d): self._likelihood(d) for d in self.corners.rare}

        def generate(this: Round) -> Generated:
            if self._is_new(this):
                for d in self.corners.rare:
                    self.networks[d].start_from_links(self.pairs.mutual_links([d]), this.seed)
            return {
                signature_name(d): self.pairs.true(d, this, self.pairs.round_size)
                for d in self.corners.rare
            }

        return self._stage("small corpora", share, objectives, generate)

    def _teacher(self, direction: Direction, share: float) -> Stage:
        return parallel_stage(self, f"teacher {signature_name(direction)}", [direction], share)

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

    # What the recipes share.

    def _is_new(self, this: Round) -> bool:
        return not (this.number or self.config.training.init_from)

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
            if self.pairs.has_both_small_corpora:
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
