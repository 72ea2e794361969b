from hypothesis import given
from hypothesis import strategies as st

from tfpivot.training.final_weights import Candidate, best_for_each_model, joined
from tfpivot.training.stage import Validation

NAMES = ["there/in", "there/out", "back/in", "unscored/in"]
scores = st.integers(0, 3)


@given(st.lists(st.tuples(scores, scores, scores), min_size=1, max_size=4))
def test_each_model_comes_whole_from_the_first_candidate_that_is_best_for_it(rows):
    candidates = [
        Candidate(
            str(n),
            dict.fromkeys(NAMES, n),
            Validation(whole, {}, by_model={"there": there, "back": back}),
        )
        for n, (there, back, whole) in enumerate(rows)
    ]
    there, back, whole = (column.index(max(column)) for column in zip(*rows, strict=True))
    expected = dict(zip(NAMES, (there, there, back, whole), strict=True))
    assert joined(best_for_each_model(candidates)) == expected
