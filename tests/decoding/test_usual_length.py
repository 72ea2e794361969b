import numpy as np
import pytest

from tfpivot.decoding.learning import held_to_glosses, held_to_length
from tfpivot.decoding.values import SearchValues


@pytest.mark.parametrize(
    ("rows", "tokens", "held"), [(100, 18, True), (100, 10, False), (9, 18, False)]
)
def test_unrelated_texts_set_the_length_only_if_translations_bear_them_out(rows, tokens, held):
    values = held_to_length(
        SearchValues(usual_ratio=2), np.ones((rows, 10)), np.ones((rows, tokens))
    )
    assert (values.brevity_penalty > 0) == held


@pytest.mark.parametrize(("text_ratio", "held"), [(0.4, True), (0.75, False), (2.0, False)])
def test_glosses_set_the_length_only_into_a_language_whose_text_is_terse(text_ratio, held):
    values = held_to_glosses(SearchValues(usual_ratio=text_ratio), 0.8)
    assert values.usual_ratio == (0.8 if held else text_ratio)
    assert (values.brevity_penalty > 0) == (values.reverse_weight > 0) == held
