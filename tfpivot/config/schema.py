"""The config schema. A key left unset takes the default of its method and preset."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    ModelWrapValidatorHandler,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    PrivateAttr,
    model_validator,
)

from tfpivot.config.data import DataConfig, Language
from tfpivot.config.decoding import DecodingConfig
from tfpivot.config.presets import uses_recipe, with_defaults, with_sections_renamed
from tfpivot.config.section import Section

Share = Annotated[float, Field(ge=0, lt=1)]


class VocabularyConfig(Section):
    kind: Literal["sentencepiece", "words"] = "sentencepiece"
    """Subwords, which can spell any text, or the image-pivot paper's lower-cased words."""
    size: Annotated[int, Field(ge=300, le=250_000)] = 5000
    """The most tokens. It shrinks for a small corpus and grows to hold a large alphabet."""
    fold_capitals: bool = False
    """`sentencepiece` only: "Word" takes the tokens of "word", after one that marks the capital."""
    min_count: PositiveInt = 5
    """`words` only: rarer words become `<unk>`."""


class NetworkConfig(Section):
    kind: Literal["transformer", "lstm", "rnnsearch"] = "transformer"
    """`lstm` passes one vector from encoder to decoder; the other two use attention."""
    shared: bool = True
    """One Transformer for all directions, or one network each."""
    width: Annotated[int, Field(ge=4, le=4096, multiple_of=2)] = 128
    """The size of a token's embedding."""
    hidden: Annotated[int, Field(ge=4, le=16384)] = 384
    """The size of the feed-forward layers, or of a recurrent state."""
    heads: PositiveInt = 4
    """Transformer only: attention heads."""
    encoder_layers: Annotated[int, Field(ge=1, le=48)] = 3
    """Transformer only."""
    decoder_layers: Annotated[int, Field(ge=1, le=48)] = 2
    """Transformer only."""
    relative_positions: bool = False
    """Transformer only: a preference for near tokens replaces sinusoids. The recipe turns it on."""
    squared_relu: bool = False
    """Transformer only: the feed-forward layers square their ReLU. The recipe turns it on."""
    lexical_bias: bool = False
    """An aligner's table adds to the logits. The recipe turns it on for long sentences."""
    dropout: Annotated[float, Field(ge=0, le=0.9)] = 0.2
    """The share of activations dropped in training."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.kind == "transformer" and self.width % self.heads:
            raise ValueError(f"width ({self.width}) must be a multiple of heads ({self.heads})")
        if self.shared and self.kind != "transformer":
            raise ValueError("only a transformer can be shared; set `shared: false`")
        return self


class TrainingConfig(Section):
    max_minutes: PositiveFloat | None = 55
    """The time budget, which the schedule fits itself to. Unset when `max_steps` is given."""
    max_steps: PositiveInt | None = None
    """A budget in steps, for runs that must repeat exactly."""
    max_epochs: PositiveInt = 100
    """The most passes that a stage makes over its data."""
    batch_tokens: PositiveInt = 1400
    """Tokens in one step, over all devices."""
    batch_sentences: PositiveInt | None = None
    """Sentences in one step. It replaces `batch_tokens`."""
    accumulation: PositiveInt = 1
    """Work through each batch in this many parts, to need less memory. The result is the same."""
    optimiser: Literal["adam", "muon"] = "adam"
    """Transformer only: `muon` gains more from each step. Token vectors always use Adam."""
    learning_rate: PositiveFloat = 0.003
    """The peak rate."""
    warmup_steps: NonNegativeInt = 300
    """Steps over which the rate rises."""
    cooldown: Share = 0.5
    """The last share of training, over which the rate falls to zero."""
    label_smoothing: Share = 0.1
    """Probability moved from the right token to all others."""
    consistency: NonNegativeFloat = 0.0
    """Recipe only: R-Drop's weight. It doubles a step's cost, and is on where text is scarce."""
    clip_norm: PositiveFloat | None = 1.0
    """The largest global gradient norm, applied after summing over devices."""
    validations: PositiveInt = 20
    """How often validation runs in the whole training."""
    patience: PositiveInt = 5
    """Validations without a new best before a stage cools down and stops."""
    average: PositiveInt = 3
    """The mean of this many last checkpoints is kept if it validates best."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """`auto` is mixed bfloat16 where a GPU, or for a Transformer the CPU, is faster in it."""
    checkpoint_seconds: NonNegativeFloat = 60
    """Time between checkpoints."""
    init_from: Path | None = None
    """An earlier run whose vocabulary and weights this one starts from."""


class ImagePivotConfig(Section):
    topology: Literal["two_way", "three_way"] = "three_way"
    """`three_way` adds an encoder for the target language."""
    schedule: Literal["two_step", "end_to_end"] = "end_to_end"
    """Train the encoders and then the decoder, or all at once."""
    decoder_inputs: Literal["image", "description", "both"] = "both"
    """What the decoder learns to describe. `two_way` has only `image`."""
    margin: PositiveFloat = 0.1
    """α of the rank loss."""
    rank_weight: PositiveFloat = 100
    """λ, the weight of the rank loss."""
    unpictured_text: bool = True
    """Also reconstruct target sentences that have no picture. The paper has none."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.topology == "two_way" and self.decoder_inputs != "image":
            raise ValueError("two_way has no target encoder; set `decoder_inputs: image`")
        return self


class RecipeConfig(Section):
    spelling: bool = True
    """Count similar spelling as evidence, after learning how the two alphabets correspond."""
    word_by_word_share: Annotated[float, Field(gt=0, lt=1)] = 0.2
    """The share of the budget spent on word-by-word data before back-translation."""
    round_sentences: PositiveInt = 4000
    """Sentence pairs in one round, for each of two directions. More directions share them."""
    bpe_dropout: Annotated[float, Field(ge=0, le=1)] = 0.2
    """The share of a true pair's source tokens that are cut in two, once it has often been read."""


class TriangleConfig(Section):
    recipe: Literal[
        "shared", "small_only", "teacher_student", "back_translation", "ta_nmt", "ta_nmt_gi"
    ] = "shared"
    """`shared` is our recipe, which reads no other key here. The others are the paper's."""
    e_step: Literal["none", "as_written", "exact_kl"] = "exact_kl"
    """The paper's reward, or our stable form: the exact KL of the next token."""
    e_step_batch: Annotated[float, Field(gt=0, le=1)] = 1.0
    """The E-step's batch, as a share of the M-step's. Less leaves more time for the M-step."""
    pretrain_share: Share = 0.35
    """The first stage's share of the budget. With `training.init_from`, 0 skips it."""
    teacher_share: Annotated[float, Field(ge=0, le=1)] = 0.5
    """`teacher_student`: the teachers' share of the rest. With 0, `init_from` gives them."""
    round_sentences: PositiveInt = 2000
    """Sentences generated from each source in one round."""


class Config(Section):
    method: Literal["grounded", "image_pivot", "triangle", "supervised"] | None = None
    """Unset, the recipe learns from all the data; `grounded` and `triangle` are other names for it.
    `supervised` sees only true pairs of `directions`."""
    directions: Annotated[list[tuple[Language, Language]], Field(min_length=1)]
    """The `[from, to]` pairs to export. The first is the default signature."""
    data: DataConfig
    """The files to read. Paths are relative to the config file."""
    preset: Literal["cpu", "gpu", "paper"] = "cpu"
    """The sizes to start from. `paper` is the LSTM of the image-pivot paper."""
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 1
    """Seeds every random choice."""
    vocabulary: VocabularyConfig = VocabularyConfig()
    network: NetworkConfig = NetworkConfig()
    training: TrainingConfig = TrainingConfig()
    decoding: DecodingConfig = DecodingConfig()
    recipe: RecipeConfig = RecipeConfig()
    """Also read under the name `grounded`."""
    image_pivot: ImagePivotConfig = ImagePivotConfig()
    triangle: TriangleConfig = TriangleConfig()

    _given: frozenset[str] = PrivateAttr(frozenset())

    @model_validator(mode="wrap")
    @classmethod
    def _fill_defaults(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if not isinstance(given, dict):
            return validate(given)
        config = validate(with_defaults(given))
        config._given = frozenset(_dotted_keys(given))
        return config

    def __eq__(self, other: object) -> bool:
        """By the values in force, whether they were written out or not."""
        return isinstance(other, Config) and self.model_dump() == other.model_dump()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for source, target in self.directions:
            if source == target:
                raise ValueError(f"directions: [{source}, {target}] needs two different languages")
        if len(set(self.directions)) < len(self.directions):
            raise ValueError("directions: one is listed twice")
        if self.method == "image_pivot" and self.network.kind != "lstm":
            raise ValueError("method image_pivot needs `network.kind: lstm`")
        if self.preset == "paper" and self.network.kind != "lstm":
            raise ValueError("preset paper needs `network.kind: lstm`")
        if self.uses_recipe and not self.network.shared:
            raise ValueError(
                "the recipe needs one shared transformer as its `network`; "
                "for another, set `method: supervised`"
            )
        if self.network.lexical_bias and not self.uses_recipe:
            raise ValueError("`network.lexical_bias` is for the recipe's shared transformer")
        if self.training.consistency and not self.uses_recipe:
            raise ValueError("`training.consistency` is for the recipe's shared transformer")
        if self.training.optimiser == "muon" and self.network.kind != "transformer":
            raise ValueError("`training.optimiser: muon` needs `network.kind: transformer`")
        for share in ("pretrain_share", "teacher_share"):
            if not getattr(self.triangle, share) and not self.training.init_from:
                raise ValueError(f"`triangle.{share}: 0` needs `training.init_from`")
        return self

    @property
    def given(self) -> frozenset[str]:
        """The dotted keys that the user set."""
        return self._given

    @property
    def uses_recipe(self) -> bool:
        """False for the papers' methods and their baselines."""
        return uses_recipe(self.method, self.triangle.recipe, self.network.shared)

    @property
    def uses_pictures(self) -> bool:
        return self.method == "image_pivot" or (self.uses_recipe and self.method != "supervised")

    @property
    def languages(self) -> list[str]:
        return sorted({language for direction in self.directions for language in direction})


def _dotted_keys(given: dict[str, Any]) -> Iterator[str]:
    for name, section in with_sections_renamed(given).items():
        keys = section.model_fields_set if isinstance(section, Section) else section
        if isinstance(keys, dict | set):
            yield from (f"{name}.{key}" for key in keys)
        elif section is not None:
            yield name
