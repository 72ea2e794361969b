"""How much a run translates once it has trained, so that its budget can keep time for it."""

from tfpivot.config import Config
from tfpivot.corpus.contents import Corpus, Pair
from tfpivot.decoding.tuning import FEWEST_PAIRS, MOST_TOKENS
from tfpivot.run.calibration_text import HELD_OUT_SENTENCES

BYTES_PER_TOKEN = 4  # roughly
# In plain beam searches.
RERANKED_SEARCH, TRYING_PENALTIES, TRYING_SLOWER_SEARCHES = 2.7, 4, 8


def closing_tokens(config: Config, corpus: Corpus) -> int:
    """Those of tuning, of setting the flags and of scoring, as if the plain beam made them all."""
    may_be_slow, total = config.decoding.search == "best", 0.0
    for direction in config.directions:
        dev, test = corpus.dev.pairs(direction), corpus.test.pairs(direction)
        translated = _tokens(dev + test + dev[:HELD_OUT_SENTENCES])
        total += translated * (RERANKED_SEARCH if may_be_slow else 1)
        if len(dev) >= FEWEST_PAIRS and corpus.parallel.count(direction):
            tries = TRYING_PENALTIES + may_be_slow * TRYING_SLOWER_SEARCHES
            total += tries * min(_tokens(dev), MOST_TOKENS)
    return round(total)


def _tokens(pairs: list[Pair]) -> float:
    return sum(len(target.encode()) for _, target in pairs) / BYTES_PER_TOKEN
