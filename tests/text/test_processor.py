import pytest
import tensorflow as tf

from tests.text.languages import CHINESE, ENGLISH, GERMAN, processor, read, translate
from tfpivot.text import marks
from tfpivot.text.profile import Profile
from tfpivot.text.slots import SLOTS

A, B, C = SLOTS[:3]


@pytest.mark.parametrize(
    ("typed", "clean", "written", "translation"),
    [
        ("THE DOG SEES ANNA.", "The dog sees Anna.", "Der Fuß.", "DER FUSS."),
        ("THE DOG HAS %s.", f"The dog has {A}.", f"Er hat {A}.", "ER HAT %s."),
        ("The Dog Runs in the Park", "The dog runs in the park", "er rennt weg.", "Er Rennt weg"),
        ("A Dog Runs In The Park.", "A dog runs in the park.", "Er geht weg.", "Er Geht Weg."),
        ("the dog sees anna.", "The dog sees Anna.", "The end.", "the end."),
        ("the dog runs.", "The dog runs.", "Anna runs.", "Anna runs."),
        ("dog", "dog", "Cat.", "cat"),
        ("A RED ball.", f"A {A} red {B} ball.", f"Un ballon {A} rouge {B}.", "Un ballon ROUGE."),
        ("We saw NASA on TV.", f"We saw {A} on TV.", f"{A} im TV.", "NASA im TV."),
        ("We saw Ida Berg's dog.", f"We saw {A}'s dog.", f"Hund von {A}.", "Hund von Ida Berg."),
        ("Tulima runs.", f"{A} runs.", f"{A} rennt.", "Tulima rennt."),
        ("The girl’s d\u00adog\u200b runs.", "The girl's dog runs.", "Ja.", "Ja."),
        ("We say « hello ».", 'We say "hello".', "Sag “hi”.", "Sag “hi”."),
        ('We say: "dog".', 'We say: "dog".', 'Wir "sagen: Hund.', 'Wir sagen: "Hund".'),
        ("A <b>red</b> dog.", f"A {A} red {B} dog.", f"Un {B} rouge {A}.", "Un <b>rouge</b>."),
        ("<i>A dog runs.</i>", "A dog runs.", "Ja.", "<i>Ja.</i>"),
        ("{a} sees {b}.", f"{A} sees {B}.", f"{B} vu par {A}.", "{b} vu par {a}."),
        ("A dog has 2,5 ml.", f"A dog has {A}.", f"Er hat {A}7.", "Er hat 2,5 ml 7."),
        ("We saw 5 or 6.", f"We saw {A} or {B}.", f"Nur {A},{B}.", "Nur 5, 6."),
        ("We saw 150 dogs.", f"We saw {A} dogs.", "Nur 1500 Hunde.", "Nur 150 Hunde."),
        ("We saw 15 dogs.", f"We saw {A} dogs.", f"Nur {A} von 1500 da.", "Nur 15 von da."),
        ("We saw twelve.", "We saw twelve.", f"Nur 12 %s {C} <unk>.", "Nur 12 <unk>."),
        ("A dog runs.", "A dog runs.", ".", "A dog runs."),
        ("In the park,", "In the park,", "Im Park.", "Im Park,"),
    ],
)  # fmt: skip
def test_what_the_network_reads_and_the_user_gets(with_slots, typed, clean, written, translation):
    assert read(with_slots, typed) == [clean]
    assert translate(with_slots, typed, written) == translation


@pytest.mark.parametrize(
    ("typed", "clean", "written", "translation"),
    [
        ("%s sees 7 dogs.", "23 sees 7 dogs.", "7 Hunde sieht 233.", "7 Hunde sieht %s."),
        ("We saw 1987.", "We saw 1987.", "Nur 18999 und 8.", "Nur 1987 und."),
        ("A <b>red</b> dog.", "A red dog.", "Ein roter Hund.", "Ein <b>roter</b> Hund."),
        ("Wait, 🎉 all day.", "Wait, all day.", "Warte, sehr lang.", "Warte, 🎉 sehr lang."),
    ],
)  # fmt: skip
def test_a_network_without_slots_gets_its_spans_placed(
    without_slots, typed, clean, written, translation
):
    assert read(without_slots, typed) == [clean]
    assert translate(without_slots, typed, written) == translation


def test_a_long_run_is_cut_at_clauses_before_words(with_slots):
    clause = "the quick brown fox jumps over the lazy dog in the park,"
    assert [piece.lower() for piece in read(with_slots, " ".join([clause] * 4))] == [
        f"{clause} {clause}"
    ] * 2
    pieces = read(with_slots, "dog " * 100)
    assert len(pieces) > 2 and " ".join(pieces).lower().split() == ["dog"] * 100


def test_another_script_is_copied_without_a_search(either):
    reading = either.read(tf.constant(["Кот спит, да."]))
    assert reading.needs_search.numpy().tolist() == [False]
    assert translate(either, "«Кіт»; (м’ясо)  5.", "invented") == "«Кіт»; (м’ясо)  5."


def test_nouns_get_their_capitals_back_and_terms_take_slots():
    def mark_terms(texts):
        term = f"{marks.TERM_START}big dog{marks.TERM_END}"
        return tf.strings.regex_replace(texts, "(?i)Hund 2", term)

    german = processor(GERMAN, ENGLISH, mark_terms=mark_terms)
    for typed in ["DIE KATZE LÄUFT ÜBER DIE STRASSE.", "die katze läuft über die straße."]:
        assert read(german, typed) == ["Die Katze läuft über die Straße."]
    assert translate(german, "Hund 2 mag 3 {Hund 2}.", f"{A} likes {B} {C}.") == (
        "Big dog likes 3 {Hund 2}."
    )
    assert translate(german, "SIE MAG HUND 2.", f"She likes {A}.") == "SHE LIKES BIG DOG."
    assert translate(german, "Hund 2", "invented") == "big dog"


def test_spaces_between_sentences_follow_the_targets_script(with_slots):
    chinese = processor(CHINESE, ENGLISH)
    assert translate(chinese, "狗在跑。猫在跑。", "It runs.") == "It runs. It runs."
    assert read(chinese, "我有3个<b>球</b>。") == [f"我有{A}个{B}球{C}。"]
    assert translate(chinese, "我有3个<b>球</b>。", f"My {A} {B} balls {C} go.") == (
        "My 3 <b>balls</b> go."
    )
    assert translate(with_slots, "A dog runs. A cat runs.", "狗在跑。") == "狗在跑。狗在跑。"


def test_a_language_keeps_its_own_letters_and_joiners():
    text = ["ka7a m+ki s7ela t+ta ıs\u200cla ni7o p+ri 'ik+ ısı.", "Ilık ve iri bir İz."] * 2
    own = Profile.learn([text[0].capitalize(), *text[1::2]])
    both = processor(own, own)
    assert read(both, "Ka7a m+ki 7ela ıs\u200cla 'ik+ 7.") == [
        f"Ka7a m+ki 7ela ıs\u200cla 'ik+ {A}."
    ]
    assert read(both, "İRİ VE ILIK.") == ["İri ve ılık."]
    assert translate(both, "İRİ VE ILIK.") == "İRİ VE ILIK."


def test_cherokee_is_not_taken_for_capitals():
    cherokee = processor(Profile.learn(["ᎣᏏᏲ ᏙᎯᏧ ᎩᏟ."]), ENGLISH)
    assert read(cherokee, "ᎣᏏᏲ ᎩᏟ. Ꮩ. ᎩᏟ ᏙᎯᏧ.") == ["ᎣᏏᏲ ᎩᏟ.", "Ꮩ.", "ᎩᏟ ᏙᎯᏧ."]
    assert translate(cherokee, "ᎣᏏᏲ ᎩᏟ.", "Hello dog.") == "Hello dog."


def test_an_unknown_noun_is_a_name_only_if_no_part_of_it_is_known():
    german = processor(GERMAN, ENGLISH)
    assert read(german, "Sie mag Katzenhaus zur Tulima.") == [f"Sie mag Katzenhaus zur {A}."]
    assert read(processor(ENGLISH, CHINESE), "We saw Tulima.") == [f"We saw {A}."]


def test_a_known_word_after_a_title_is_a_name():
    (sentence,) = read(processor(ENGLISH, GERMAN), "The dog sees Mr. Dog today.")
    assert "Dog" not in sentence and sentence.startswith("The dog sees")


def test_a_name_that_training_has_is_respelt_in_another_script_even_after_a_title():
    text = "The dog sees Mr. Anna and Mr. Dog today."
    (into_chinese,), (into_german,) = (
        read(processor(ENGLISH, to), text) for to in (CHINESE, GERMAN)
    )
    assert "Anna" in into_chinese and "Dog" not in into_chinese
    assert "Anna" not in into_german
