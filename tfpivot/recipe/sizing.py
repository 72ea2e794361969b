"""Sizes that the user has not set, from the data, the budget and the machine. No TensorFlow."""

import math
from typing import Any

from tfpivot.config import Config
from tfpivot.corpus.contents import Corpus
from tfpivot.recipe.plan import Plan, Use, evidence, make_plan
from tfpivot.training.speed import machine_speed

# Minutes here are those of a machine whose speed is 1.
TOKENS_A_MINUTE = 1_200_000  # of the smallest network
# The least minutes, the least distinct tokens, the width and the batch's tokens.
SCALES = [
    (0, 0, 128, 1400),
    (5, 400_000, 192, 1800),
    (30, 800_000, 256, 2800),
    (150, 3_000_000, 320, 2800),
]
BYTES_A_TOKEN = 3.5
LONG_PAIR_WORDS = 15
# With time for so many passes over the targets, half of it is better spent on R-Drop.
SPARE_PASSES, CONSISTENCY, CONSISTENT_DROPOUT = 30, 3.0, 0.2
# At the rate that suits a short run, a long or wide one stalls in its own noise.
FULL_LEARNING_RATE, STEPS_AT_FULL_PACE, LEAST_PACE = 0.003, 3000, 0.4
SHAPE = {"network.width", "network.hidden", "network.heads"}


def sized(config: Config, corpus: Corpus) -> Config:
    if not config.uses_recipe:
        return config
    plan = make_plan(config, corpus)
    sizes: dict[str, Any] = {
        "network.relative_positions": True,
        "network.squared_relu": True,
        "network.lexical_bias": _has_long_pairs(config, corpus),
    }
    if config.preset == "cpu":
        sizes |= _sizes(config, evidence(config, corpus), plan)
    changed = config.model_dump(include={"network", "vocabulary"}, exclude_defaults=True)
    fixed = config.given | {f"{name}.{key}" for name, keys in changed.items() for key in keys}
    if fixed & SHAPE:
        fixed |= SHAPE
    config = config.model_copy(deep=True)
    for name in sizes.keys() - fixed:
        section, key = name.split(".")
        setattr(getattr(config, section), key, sizes[name])
    return config


def _has_long_pairs(config: Config, corpus: Corpus) -> bool:
    """Attention is slow to find its way in long sentences. In short ones it needs no help, and the
    lexical bias only makes a translation more literal."""
    pairs = [pair for d in config.directions for pair in corpus.parallel.pairs(d)[:100_000]]
    words = sum(max(side.count(" ") for side in pair) + 1 for pair in pairs)
    return words > LONG_PAIR_WORDS * len(pairs)


def _sizes(config: Config, corpus: Corpus, plan: Plan) -> dict[str, Any]:
    training = config.training
    minutes = min(
        (training.max_minutes or math.inf) * machine_speed(),
        (training.max_steps or math.inf) * training.batch_tokens / TOKENS_A_MINUTE,
    )
    texts = [corpus.training_text(language) for language in plan.languages]
    tokens = sum(len(text.encode()) for some in texts for text in some) / BYTES_A_TOKEN
    _, _, width, batch = max(s for s in SCALES if s[0] <= minutes and s[1] <= tokens)

    narrowness = SCALES[0][2] / width
    trained_tokens = min(minutes, 600) * TOKENS_A_MINUTE * narrowness
    pairs = trained_tokens / (tokens / sum(map(len, texts)))
    wanted = [use for use in plan.uses if use.size and use.direction in config.directions]
    true = [use for use in wanted if use.kind == "true"]
    share = sum(use.weight for use in true)

    def passes(uses: list[Use]) -> float:
        return pairs * sum(use.weight for use in uses) / sum(use.size for use in uses)

    # True pairs are the same at every pass, and are soon learned by heart. So, in the end, are the
    # real targets of made ones.
    dropout = min(0.3, max(0.1, 0.1 * math.log2(passes(true) / 5))) if share > 0.2 else 0.1
    consistent = passes(wanted) > SPARE_PASSES and config.network.dropout > 0
    steps = training.max_steps or trained_tokens / batch / (2 if consistent else 1)
    pace = min(1.0, max(LEAST_PACE, math.sqrt(STEPS_AT_FULL_PACE / steps) * narrowness))
    return {
        "vocabulary.size": min(5000, max(1000, 100 * round(0.055 * math.sqrt(tokens)))),
        "network.width": width,
        "network.hidden": 3 * width,
        "network.dropout": CONSISTENT_DROPOUT if consistent else round(dropout, 2),
        "training.consistency": CONSISTENCY if consistent else 0.0,
        "training.batch_tokens": training.batch_tokens if training.max_steps else batch,
        "training.learning_rate": round(FULL_LEARNING_RATE * pace, 4),
        "training.max_epochs": 60 if share > 0.5 else 150,
    }
