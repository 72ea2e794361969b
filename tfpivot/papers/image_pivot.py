"""Zero-resource translation through a shared space of pictures and captions (Nakayama and
Nishida 2017). Each direction has its own models."""

from collections.abc import Callable
from functools import cached_property

import keras
import numpy as np
import tensorflow as tf

from tfpivot.corpus.contents import Direction, signature_name
from tfpivot.data.examples import NO_PICTURE, Examples, make_examples
from tfpivot.data.records import Records
from tfpivot.errors import UserError
from tfpivot.networks.lstm import image_encoder, text_encoder
from tfpivot.papers import retrieval
from tfpivot.papers.image_pivot_losses import PivotLoss, PivotModels
from tfpivot.scoring.findings import PICTURE, SharedSpace
from tfpivot.scoring.metrics import score
from tfpivot.training.method import Insights, Job, Method, fixed_sample, sample_lines
from tfpivot.training.stage import Generated, Round, Stage, Validation

ENCODING_BATCH = 256
DEV_CAPTIONS = 1000
PROJECTED_CAPTIONS = 300


class ImagePivot(Method):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        assert job.features
        vectors = job.features.vectors
        used = [row for language in self.config.languages for row in self.pictured(language)[1]]
        standardised = (vectors - vectors[used].mean(0)) / (vectors[used].std(0) + 1e-6)
        # A variable, since a constant this large would be copied into every graph.
        with tf.device("CPU"):
            self.features = tf.Variable(standardised, trainable=False)
        self.pivots = [_Pivot(self, direction) for direction in self.directions()]

    def models(self) -> list[keras.Model]:
        others = [model for pivot in self.pivots for model in pivot.models.encoders[1:]]
        return super().models() + others

    def stages(self) -> list[Stage]:
        return [stage for pivot in self.pivots for stage in pivot.stages()]

    def insights(self) -> Insights:
        tested = [pivot for pivot in self.pivots if self.corpus.test.pairs(pivot.direction)]
        scores = {pivot.name: pivot.nearest_neighbour_scores() for pivot in tested}
        return Insights(self.pivots[0].space(), metrics={"nearest_neighbour": scores})

    def pictured(self, language: str, dev: bool = False) -> tuple[list[str], list[int]]:
        """The captions that have a picture, and its row."""
        captions = self.corpus.captions[language]
        if dev:  # none are left if `training.init_from` has seen them all
            captions = self.corpus.dev_captions.get(language) or captions
        found = [
            (c.text, row) for c in captions if (row := self.picture_row(c.image)) != NO_PICTURE
        ]
        if not found:
            raise UserError(
                f"no {'dev ' * dev}caption in {language} has a picture; run `tfpivot check`"
            )
        texts, rows = zip(*(fixed_sample(found, DEV_CAPTIONS) if dev else found), strict=True)
        return list(texts), list(rows)


class _Pivot:
    def __init__(self, method: ImagePivot, direction: Direction) -> None:
        self.method, self.direction, self.name = method, direction, signature_name(direction)
        self.config, self.vocabularies = method.config, method.job.vocabularies
        settings, size = self.config.network, self.vocabularies[direction[1]].size
        three_way = self.config.image_pivot.topology == "three_way"
        self.models = PivotModels(
            method.networks[direction],
            image_encoder(settings, method.features.shape[1], f"{self.name}_image"),
            text_encoder(settings, size, f"{self.name}_target") if three_way else None,
            method.features,
        )
        self._compiled: dict[str, Callable[..., tf.Tensor]] = {}

    def stages(self) -> list[Stage]:
        if self.config.image_pivot.schedule == "end_to_end":
            return [self._stage("joint", 1.0, encoders=True, decoder=True)]
        return [
            self._stage("encoders", 0.5, encoders=True, decoder=False),
            self._stage("decoder", 0.5, encoders=False, decoder=True),
        ]

    def _stage(self, name: str, share: float, encoders: bool, decoder: bool) -> Stage:
        objective = PivotLoss(self.models, self.config, encoders, decoder)
        options, settings = self.config.image_pivot, self.config.training
        sides = dict(
            zip(("source", "target"), map(self._caption_records, self.direction), strict=True)
        )
        longest = max(sides, key=lambda side: sides[side].count)
        if decoder and options.unpictured_text and options.decoder_inputs != "image":
            text = self.method.corpus.unpaired_text(self.direction[1])
            sides["text"] = self.method.text_records(self.direction[1], text)

        def batches(this: Round, _: Generated) -> tf.data.Dataset:
            passes = {side: records.batches(settings, this.seed) for side, records in sides.items()}
            endless = {
                side: one if side == longest else one.repeat() for side, one in passes.items()
            }
            return tf.data.Dataset.zip({name: endless})

        test_step = tf.function(objective.test_step, reduce_retracing=True, autograph=False)
        return Stage(
            f"{name} {self.name}",
            share,
            {name: objective},
            batches,
            lambda: self._validate(test_step),
        )

    def _caption_records(self, language: str) -> Records:
        texts, rows = self.method.pictured(language)
        pairs, store = [(text, text) for text in texts], self.method.job.store
        return store.records(f"captions-{language}", (language, language), pairs, rows)

    @cached_property
    def _dev(self) -> dict[str, Examples]:
        def examples(language: str) -> Examples:
            texts, rows = self.method.pictured(language, dev=True)
            vocabulary, tag = self.vocabularies[language], self.vocabularies.tag(language)
            return make_examples(
                vocabulary.ids(texts), vocabulary.ids(texts, tag), picture=np.array(rows)
            )

        return dict(zip(("source", "target"), map(examples, self.direction), strict=True))

    def _validate(self, test_step: Callable) -> Validation:
        """The stage's own loss on monolingual captions decides; parallel dev text is only shown."""
        size = self.config.training.batch_sentences or 32
        count = max(len(side["source"]) for side in self._dev.values())
        measured = []
        for start in range(0, count, size):
            batch = {}
            for name, side in self._dev.items():
                picks = np.arange(start, start + min(size, len(side["source"]))) % len(
                    side["source"]
                )
                batch[name] = {key: tf.constant(column[picks]) for key, column in side.items()}
            measured.append(test_step(batch))
        result = self.method.score_dev([self.direction])
        result.values |= {
            f"dev/{key}": float(np.mean([m[key] for m in measured])) for key in measured[0]
        }
        result.score = -result.values["dev/loss"]
        for language, encoder in self._text_encoders().items():
            texts, rows = self.method.pictured(language, dev=True)
            recalls = retrieval.recalls(
                self._texts(encoder, language, texts), self._images(rows), rows
            )
            result.values |= {f"retrieval/recall_at_{k}/{language}": v for k, v in recalls.items()}
        sources = self.method.pictured(self.direction[0], dev=True)[0][:5]
        translations = self.method.generator.texts(self.direction, sources)
        result.samples[f"translations/{self.name}"] = sample_lines(sources, translations)
        return result

    def _text_encoders(self) -> dict[str, keras.Model]:
        encoders = (self.models.translator.encoder, self.models.target_encoder)
        return {lang: e for lang, e in zip(self.direction, encoders, strict=True) if e is not None}

    def _encode(
        self, encoder: keras.Model, inputs: Callable[[slice], np.ndarray], count: int
    ) -> np.ndarray:
        if encoder.name not in self._compiled:
            spec = tf.TensorSpec(encoder.inputs[0].shape, encoder.inputs[0].dtype)
            self._compiled[encoder.name] = tf.function(
                lambda x: encoder([x, tf.zeros([1], tf.int64)]), [spec], autograph=False
            )
        slices = (slice(n, n + ENCODING_BATCH) for n in range(0, count, ENCODING_BATCH))
        return np.concatenate([self._compiled[encoder.name](inputs(part)) for part in slices])

    def _texts(self, encoder: keras.Model, language: str, texts: list[str]) -> np.ndarray:
        return self._encode(
            encoder, lambda part: self.vocabularies[language].ids(texts[part]), len(texts)
        )

    def _images(self, rows: list[int]) -> np.ndarray:
        return self._encode(
            self.models.image_encoder,
            lambda part: tf.gather(self.models.features, rows[part]),
            len(rows),
        )

    def nearest_neighbour_scores(self) -> dict[str, dict]:
        """The paper's table 3: answer each test sentence with a training caption."""
        (source, target), method = self.direction, self.method
        queries, references = map(list, zip(*method.corpus.test.pairs(self.direction), strict=True))
        captions, rows = method.pictured(target)
        source_captions, source_rows = method.pictured(source)
        assert method.job.features
        vectors, meanings = (
            method.job.features.vectors,
            self._texts(self.models.translator.encoder, source, queries),
        )
        choices = {
            "random": np.random.default_rng(self.config.seed).integers(
                len(captions), size=len(queries)
            ),
            "tfidf_cnn": retrieval.by_tfidf_and_picture(
                queries, source_captions, vectors[source_rows], vectors[rows]
            ),
            "image": retrieval.nearest(meanings, self._images(rows)),
        }
        if (encoder := self.models.target_encoder) is not None:
            choices["description"] = retrieval.nearest(
                meanings, self._texts(encoder, target, captions)
            )
        return {
            name: score([captions[n] for n in chosen], references, target)
            for name, chosen in choices.items()
        }

    def space(self) -> SharedSpace:
        vectors, kinds = [], []
        labels: list[str] = []
        for language, encoder in self._text_encoders().items():
            texts, rows = self.method.pictured(language, dev=True)
            texts, rows = texts[:PROJECTED_CAPTIONS], rows[:PROJECTED_CAPTIONS]
            vectors += [self._texts(encoder, language, texts), self._images(rows)]
            kinds += [language] * len(texts) + [PICTURE] * len(texts)
            labels += texts * 2
        return SharedSpace(np.concatenate(vectors), kinds, labels)
