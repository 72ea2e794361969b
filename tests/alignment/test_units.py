import random

import pytest

from tfpivot.alignment.relatives import Relatives
from tfpivot.alignment.stems import Stems
from tfpivot.alignment.units import Segmenter
from tfpivot.text.slots import SLOTS


def words_of(letters, count, lengths):
    rng = random.Random(0)
    return ["".join(rng.sample(letters, rng.choice(lengths))) for _ in range(count)]


@pytest.mark.parametrize(("first", "size", "lengths"), [("一", 200, [2]), ("ก", 35, [3, 4, 5, 6])])
def test_words_are_found_without_spaces_and_grammar_is_not_glued_to_them(first, size, lengths):
    particle, *letters = (chr(ord(first) + n) for n in range(size))
    words, rng = words_of(letters, 40, lengths), random.Random(1)
    sentences = [[*rng.sample(words, 2), particle, *rng.sample(words, 2)] for _ in range(600)]
    segmenter = Segmenter(["".join(sentence) for sentence in sentences[50:]])
    assert sum(segmenter.units("".join(sentence)) == sentence for sentence in sentences[:50]) > 45
    assert segmenter.units(words[0] + SLOTS[0] + "Oslo7") == [words[0], SLOTS[0], "oslo", "7"]
    assert segmenter.join(words[:3]) == "".join(words[:3])


def test_a_modifier_is_parted_from_a_far_commoner_head_that_it_seldom_leaves():
    head, modifier, *letters = (chr(ord("一") + n) for n in range(200))
    words, rng = words_of(letters, 40, [2]), random.Random(1)
    middles = [head] * 600 + [modifier + head] * 80 + [modifier] * 12
    segmenter = Segmenter([rng.choice(words) + one + rng.choice(words) for one in middles])
    assert segmenter.units(words[0] + modifier + head) == [words[0], modifier, head]


def test_capitals_follow_the_text():
    dotless, dotted = Segmenter(["İki kız ışık tutuyor."]), Segmenter(["It is in İzmir."])
    assert dotless.units("İki Işık") == ["iki", "ışık"] and dotless.join(["iki"]) == "İki"
    assert dotted.units("It İzmir") == ["it", "izmir"] and dotted.join(["it"]) == "It"
    syllabary = Segmenter(["ᏲᎾ ᎤᏤᏍᏙ"])
    assert list(map(syllabary.form, syllabary.units("ᏲᎾ ᎾᏲ"))) == ["ᏲᎾ", "ᎾᏲ"]


def test_a_mark_is_a_letter_only_where_it_is_used_as_one():
    stems = words_of("aeikmnptuwxy", 200, [4, 5])
    spelt = Segmenter([f"{s[:2]}+{s[2:]} {s[:3]}'{s[2:]}" for s in stems])
    assert spelt.units("ne+ki+ ta'ame") == ["ne+ki+", "ta'ame"]
    elided = Segmenter([f"l'{stem} 1+2" for stem in stems])
    assert elided.units("l'ami a+b") == ["l'", "ami", "a", "+", "b"]


@pytest.mark.parametrize(
    ("letters", "lengths", "endings"),
    [
        ("bcfghjkmopstuvyz", [4, 5], ["ler", "de", "lerde"]),
        ("개공물산집차눈말새", [2], ["가", "는", "에서"]),
    ],
)
def test_forms_of_a_word_share_its_stem(letters, lengths, endings):
    stems = words_of(letters, 30, lengths)
    forms = [stem + ending for stem in stems for ending in ["", *endings]]
    assert [Stems(forms).of(stems[0] + ending) for ending in endings] == [stems[0]] * 3
    rare = stems[0] + endings[2]
    assert Relatives(stems, forms).closest([rare, "qqqq"], 0.55) == {rare: stems[0]}
