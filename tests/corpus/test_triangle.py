from hypothesis import given
from hypothesis import strategies as st

from tfpivot.corpus.contents import Bitexts
from tfpivot.corpus.triangle import Corners

CORNERS = Corners("en", "fr", "kab")


def test_two_pairs_that_share_a_sentence_imply_a_third():
    parallel = Bitexts(
        {
            ("en", "fr"): [("Water.", "Eau."), ("Some water.", "Eau."), ("Bread.", "Pain.")],
            ("kab", "fr"): [("Aman.", "Eau."), ("Aɣrum.", "Pain."), ("Azul.", "Salut.")],
            ("en", "kab"): [("Bread.", "Aɣrum.")],
        }
    )
    implied = CORNERS.implied_pairs(parallel)
    assert implied.pairs(("en", "kab")) == [("Water.", "Aman.")]
    assert implied.pairs(("kab", "en")) == [("Aman.", "Water.")]
    assert implied.pairs(("fr", "kab")) == []


pairs = st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("abcd")), max_size=12)


@given(pairs, pairs, pairs)
def test_implied_pairs_are_new_follow_from_the_data_and_do_not_multiply(rich, own, other):
    parallel = Bitexts({("en", "fr"): rich, ("en", "kab"): own, ("fr", "kab"): other})
    implied = CORNERS.implied_pairs(parallel).pairs(("en", "kab"))
    possible = {(x, z) for x, y in rich for same, z in other if same == y}
    assert set(implied) <= possible - set(own) and len(implied) <= len(other)
