import pytest

from tfpivot.decoding.tuning import Option, _with_the_worthwhile
from tfpivot.decoding.values import SearchValues

OPTIONS = [Option("reverse_weight", 0.5, 0.2), Option("beam_size", 8, 0.4)]


@pytest.mark.parametrize(
    ("reranked", "wide", "both", "chosen"),
    [
        (0.1, 0.3, 1.2, (0.5, 8)),
        (0.1, 0.3, 0.5, (0.0, 4)),
        (0.5, 0.3, 0.8, (0.5, 4)),
        (-0.5, 0.6, 0.6, (0.0, 8)),
    ],
)
def test_a_slower_search_is_kept_for_what_it_gains_alone_or_together(reranked, wide, both, chosen):
    gains = {(0.0, 4): 0.0, (0.5, 4): reranked, (0.0, 8): wide, (0.5, 8): both}
    found = _with_the_worthwhile(
        SearchValues(), lambda tried: gains[tried.reverse_weight, tried.beam_size], OPTIONS
    )
    assert (found.reverse_weight, found.beam_size) == chosen
