import pytest
import tensorflow as tf

from tfpivot.config import VocabularyConfig
from tfpivot.data.capitals import MARK, capital_rules
from tfpivot.data.vocabulary import Vocabularies
from tfpivot.text.slots import SLOTS

TEXTS = {"en": ["the dog sees a cat."] * 5, "de": ["ein Pferd frisst zwei Äpfel."] * 5}
KINDS = ["sentencepiece", "words"]


@pytest.fixture(scope="module", params=KINDS)
def separate(request):
    return Vocabularies.learn(TEXTS, VocabularyConfig(kind=request.param), joint=False)


def test_a_slot_takes_the_place_of_a_words_tokens(separate):
    vocabulary = Vocabularies.from_json(separate.to_json())["en"]
    before, after = vocabulary.encode(tf.constant(["the", "sees"])).to_list()
    assert len(vocabulary.slot_ids()) == len(SLOTS)
    for slot, token, word in zip(
        SLOTS, vocabulary.slot_ids(), vocabulary.slot_words(), strict=True
    ):
        assert word[-1] == token
        assert vocabulary.encode([f"the {slot} sees"]).to_list() == [before + word + after]
        assert vocabulary.texts(vocabulary.ids([f"{slot} sees"])) == [f"{slot} sees"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_vocabulary_can_do_without_slots(kind):
    plain = Vocabularies.learn(TEXTS, VocabularyConfig(kind=kind), True, with_slots=False)["en"]
    assert plain.slot_ids() == plain.slot_words() == []


def test_two_vocabularies_stay_apart_in_a_loaded_model(separate, tmp_path):
    module = tf.Module()
    module.vocabularies = english, german = separate["en"], separate["de"]
    module.encode = tf.function(
        lambda text: (english.encode(text).values, german.encode(text).values),
        [tf.TensorSpec([None], tf.string)],
        autograph=False,
    )
    tf.saved_model.save(module, tmp_path)
    text = tf.constant(TEXTS["en"][:1] + TEXTS["de"][:1])
    loaded = [ids.numpy().tolist() for ids in tf.saved_model.load(tmp_path).encode(text)]
    assert loaded == [each.encode(text).values.numpy().tolist() for each in (english, german)]
    assert loaded[0] != loaded[1]


def test_turkish_capitals_share_the_tokens_of_their_own_small_letters():
    texts = ["İnsan ve insan, Işık ve ışık, iş", "Inside and inside"] * 5
    settings = VocabularyConfig(fold_capitals=True)
    vocabulary = Vocabularies.learn({"a": texts}, settings, joint=True)["a"]
    for capital, small in [("İnsan", "insan"), ("Işık", "ışık"), ("Inside", "inside")]:
        assert vocabulary.ids([capital])[0, 1:].tolist() == vocabulary.ids([small])[0].tolist()
    tricky = [*texts[:2], "⇪ insan ⇪İnsan İş Iş ın In İİ"]
    assert vocabulary.texts(vocabulary.ids(tricky)) == tricky


@pytest.mark.parametrize("text", ["ᎣᏏᏲ ᏙᎯᏧ", "კატა სახლშია"])
def test_cherokee_and_georgian_are_not_folded(text):
    reading, writing = capital_rules([text])
    assert set("".join([*reading, *writing.values()])) == {MARK}
