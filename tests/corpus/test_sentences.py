import pytest

from tests.corpus.reading import load, numbered
from tfpivot.corpus.inspection import MAYBE_OVER_TOKENS, OVER_TOKENS

EN_DE = ("en", "de")


def test_a_pair_is_split_only_where_its_sentences_answer_each_other(bitext):
    long = "the water in the old well behind the school has not been safe since the flood"
    whole = [
        ("The rain came. The river rose.", "Der Regen kam, und der Fluss stieg."),
        (f"Listen. Sadly {long}.", f"Hört, {long}. Leider."),
    ]
    rows = [("Boil the water. Ask Mr. Young.", "Koch das Wasser. Frag Dr. Jung."), *whole]
    corpus, inspection = load("grounded", parallel=bitext("p.tsv", rows))
    assert corpus.parallel.pairs(EN_DE) == [
        ("Boil the water.", "Koch das Wasser."),
        ("Ask Mr. Young.", "Frag Dr. Jung."),
        *whole,
    ]
    assert inspection.sources[0].counts() == "3 kept, 1 split into sentences"


@pytest.mark.parametrize("short_lines", [0, 30])
def test_no_sentence_of_a_long_paragraph_is_lost(write, bitext, short_lines):
    sentences = [f"Haus {n} steht am Ufer." for n in range(100 + 2 * short_lines)]
    lines = [" ".join(sentences[:100]) + " Und" + " so" * 300 + " weiter."]
    lines += [" ".join(sentences[n : n + 2]) for n in range(100, len(sentences), 2)]
    corpus, inspection = load(
        "grounded",
        parallel=bitext("p.tsv", numbered(1)),
        monolingual=[{"language": "de", "path": write("m.txt", "\n".join(lines))}],
        test=bitext("t.tsv", [("x", sentences[7])]),
    )
    held = [caption.text for caption in corpus.dev_captions["de"]]
    assert sorted([*held, *corpus.monolingual["de"], sentences[7]]) == sorted(sentences)
    report = inspection.sources[0]
    assert (report.kept, report.held_out) == (len(sentences) - 1, len(held))
    assert report.dropped == {"too long": 1, "also in the test set": 1}


def test_a_sentence_leaks_from_inside_a_longer_row(bitext):
    rows = [
        ("Go home. It is late.", "Geh heim. Es ist spät."),
        ("The boats were lost. Nobody knows why.", "Keiner weiß, warum die Boote sanken."),
        ("The road is closed.", "Die Straße ist zu."),
        ("Yes.", "Ja."),
    ]
    test = [
        ("Go home!", "a"),
        ("The boats were lost.", "b"),
        ("Yes. The road is closed.", "c"),
        ("Thank you. Come again.", "d"),
    ]
    corpus, _ = load(
        "grounded",
        parallel=bitext("p.tsv", rows),
        memory=bitext("m.tsv", [("Thank you.", "Danke.")]),
        test=bitext("t.tsv", test),
    )
    assert corpus.parallel.pairs(EN_DE) == [("Yes.", "Ja."), ("Thank you.", "Danke.")]
    assert corpus.test.pairs(EN_DE) == test[:3]


def test_placeholders_and_numbers_that_disagree_are_reported(bitext):
    rows = [
        ("%s of %d", "%2$d von %1$s"),
        ("on 02/01/2027 at 10:30", "am 1.2.2027 um 10.30"),
        ("1,000 or 3", "٣ oder 1000"),
        ("2 days", "zwei Tage"),
        ("Hello {name}", "Hallo {Name}"),
        ("%d files", "Dateien"),
        ("Take 2.5 ml for 12 days", "Nimm 2,5 ml für 21 Tage"),
    ]
    report = load("grounded", parallel=bitext("p.tsv", rows))[1].sources[0]
    assert report.counts() == (
        "7 kept, 2 with placeholders that disagree (first at line 5), "
        "1 with numbers that disagree (first at line 7)"
    )


def test_rows_over_the_limit_of_tokens_are_not_reported_as_kept(bitext):
    rows = [("a", "b"), ("water " * 60, "c"), ("d", "水" * 300), ("e", "ⴰ" * 100)]
    corpus, inspection = load("grounded", parallel=bitext("p.tsv", rows))
    report = inspection.sources[0]
    assert (report.kept, report.dropped) == (3, {MAYBE_OVER_TOKENS: 1})
    assert len(corpus.parallel.pairs(EN_DE)) == 4

    inspection.count_tokens(lambda _, texts: [len(text.encode()) for text in texts])
    assert (report.kept, report.dropped) == (1, {OVER_TOKENS: 3})
    inspection.count_tokens(lambda _, texts: [len(text.split()) for text in texts])
    assert (report.kept, report.dropped) == (4, {})
