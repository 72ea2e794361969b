import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from tfpivot.alignment.token_links import TokenLinks
from tfpivot.data.tokens import END
from tfpivot.networks.linked_vectors import vectors_from_links

SIZE, UNLINKED = 41, 40
FIRST = {"x": 10, "y": 20, "z": 30}  # ten tokens each, which translate in order


def table(source, target):
    rows = np.arange(10)
    places = rows + FIRST[source], rows + FIRST[target]
    return sparse.csr_matrix((np.ones(10), places), (SIZE, SIZE))


LINKS = TokenLinks({(a, b): table(a, b) for a, b in ("xy", "yx", "xz", "zx")})


@given(
    st.lists(st.lists(st.sampled_from([*range(30, 40), UNLINKED]), max_size=9), min_size=1),
    st.sampled_from("xy"),
    st.integers(0, 99),
)
def test_a_made_sentence_is_well_formed_and_invents_nothing(sentences, language, seed):
    ids = np.array([[*row, END] + [0] * (9 - len(row)) for row in sentences], np.int32)
    made = LINKS.token_by_token(("z", language), ids, np.random.default_rng(seed))
    for sentence, row in zip(sentences, made.tolist(), strict=True):
        end = row.index(END)
        assert not any(row[end + 1 :])
        wanted = [n if n == UNLINKED else n - FIRST["z"] + FIRST[language] for n in sentence]
        assert all(row.count(n) <= wanted.count(n) for n in row[:end])


def test_most_tokens_carry_over_through_a_third_language():
    ids = np.tile(np.array([*range(30, 40), END], np.int32), (200, 1))
    made = LINKS.token_by_token(("z", "y"), ids, np.random.default_rng(0))
    assert 0.85 < (made > END).sum() / 2000 < 0.95


def test_tokens_start_nearest_to_their_translations():
    links = table("x", "y") + table("x", "z")
    vectors = vectors_from_links(np.random.default_rng(0).normal(size=(SIZE, 64)), links)
    assert (vectors[30:40] @ vectors[20:30].T).argmax(1).tolist() == list(range(10))
