import random
from itertools import permutations

import numpy as np
import pytest

from tests.alignment.distant import TERSE, WORDS, learned, scenes, terse, wordy
from tfpivot.alignment.brackets import best_orders
from tfpivot.alignment.glosser import Glosser
from tfpivot.alignment.lexicon import NOTHING, is_grammar
from tfpivot.alignment.word_order import WordOrder


def glosser(source, target, lexicon):
    entries = lexicon.entries[source.language, target.language]
    return Glosser(
        source.segmenter, target.segmenter, entries, (), WordOrder(source, target, lexicon)
    )


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_distant_language_is_glossed_only_from_the_right_pictures(shuffled):
    english, other, lexicon = learned(shuffled)
    into, out_of = glosser(other, english, lexicon), glosser(english, other, lexicon)
    new = scenes(50, "new")
    for right in (
        [into.plain(terse(scene)) == wordy(scene) for scene in new],
        [out_of.plain(wordy(scene)) == terse(scene) for scene in new],
    ):
        assert np.mean(right) < 0.1 if shuffled else np.mean(right) > 0.9


def test_only_grammar_is_left_out_even_where_one_side_says_less():
    entries = learned()[2].entries["en", "zz"]
    assert entries["the"][0][0] == NOTHING and entries["."] == [("。", 1.0)]
    assert [entries[word][0][0] for word in WORDS] == [TERSE[word] for word in WORDS]
    assert not any(is_grammar(entries[word]) for word in WORDS)


def test_arranging_keeps_every_word_and_phrase_and_repeats_with_its_seed():
    english, other, lexicon = learned()
    order = WordOrder(other, english, lexicon)
    assert order.agreement < -0.5
    glosses = [[], ["."], ["", "dog"], ["hill", "Ada Obi", "7", "cat", "."], WORDS * 3]
    arranged = order.arrange(glosses, random.Random(1))
    assert arranged == order.arrange(glosses, random.Random(1))
    assert arranged[0] == [] and arranged[3][-1] == "."
    for before, after in zip(glosses, arranged, strict=True):
        assert sorted(w for w in after if w not in ("the", "in")) == sorted(filter(None, before))


def test_the_best_order_of_three_words_is_found():
    gains = np.random.default_rng(0).normal(size=(30, 3, 3))

    def earned(gain, order):
        return sum(gain[i, j] for n, j in enumerate(order) for i in order[n + 1 :] if i < j)

    for gain, order in zip(gains, best_orders(gains, np.zeros_like(gains)), strict=True):
        assert tuple(order) == max(permutations(range(3)), key=lambda o: earned(gain, o))
