import pickle

import pytest

from tests.deploy.stand_in import QUESTION_FLAGS
from tfpivot.deploy.translator import Translation, open_translator

DE_EN = ("de", "en")


def test_a_translation_unpacks_into_three_and_keeps_its_flags():
    flagged = Translation("a", -1.0, flags=("unsure",))
    text, score, refusal = flagged
    assert (text, score, refusal) == ("a", -1.0, None)
    assert flagged != Translation("a", -1.0)
    assert flagged._replace(text="b") == Translation("b", -1.0, None, ("unsure",))
    assert pickle.loads(pickle.dumps(flagged)) == flagged


def test_flags_come_from_the_graph(stand_in_run):
    with open_translator(stand_in_run) as translator:
        assert [t.flags for t in translator.translate(["a", "b?"], DE_EN)] == [(), QUESTION_FLAGS]
        assert translator.alternatives(["b?"], DE_EN, 2)[0][1].flags == QUESTION_FLAGS


def test_an_export_without_flags_gives_none(second_version):
    with open_translator(second_version) as translator:
        assert translator.translate(["b?"], DE_EN) == [Translation("B?2", -2)]
        assert translator.alternatives(["b?"], DE_EN, 1) == [[Translation("B?2", -2)]]


@pytest.mark.parametrize("text", ["a$ b$ c$? d$", "a $\n\n b $ $. c $?", "$$$$$$$?"])
def test_a_text_too_costly_for_one_call_is_translated_in_parts(stand_in_run, built_in_server, text):
    for model in (stand_in_run, built_in_server.url):
        with open_translator(model) as translator:
            (found,) = translator.translate([text], DE_EN)
        assert (found.text, found.refusal, found.flags) == (text.upper(), None, QUESTION_FLAGS)
