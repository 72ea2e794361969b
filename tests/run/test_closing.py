from tfpivot.config import Config
from tfpivot.corpus.contents import Bitexts, Corpus
from tfpivot.decoding.tuning import FEWEST_PAIRS, MOST_TOKENS
from tfpivot.run.closing import closing_tokens


def tokens(parallel=0, dev=0, test=0, search="best"):
    def pairs(count):
        return Bitexts({("a", "b"): [("one", "ten tokens" * 4)] * count})

    config = Config.model_validate(
        {"directions": [("a", "b")], "data": {}, "decoding": {"search": search}}
    )
    return closing_tokens(
        config, Corpus(parallel=pairs(parallel), dev=pairs(dev), test=pairs(test))
    )


def test_the_default_search_needs_more_time_than_the_fast_one():
    assert tokens(test=100, search="fast") == 1000
    assert tokens(test=100) > 2000


def test_time_is_kept_for_tuning_only_where_a_direction_is_tuned():
    def tuning(dev):
        return tokens(parallel=9, dev=dev) - tokens(dev=dev)

    assert tuning(FEWEST_PAIRS - 1) == 0
    assert tuning(FEWEST_PAIRS) > 4 * 10 * FEWEST_PAIRS
    assert tuning(MOST_TOKENS) == tuning(2 * MOST_TOKENS)
