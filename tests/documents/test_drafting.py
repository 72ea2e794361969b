import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from tests.documents.translators import Answer, careless, drafted, run, same, sent
from tfpivot import documents
from tfpivot.documents import formats
from tfpivot.errors import UserError


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<b><i> All of it </i></b>", "All of it"),
        ("A <a href=x><b>red</b></a> hat", "A <g1>red</g1> hat"),
        ("<img src=a><i class=icon></i> A <b><img src=b>red</b> hat<br>", "A <g1>red</g1> hat"),
        ("<b>A</b><i>hat</i>", "<g1>A</g1><g2>hat</g2>"),
        (
            "<code>ls</code> lists <b>all <i>files</i></b>",
            "<x1/> lists <g2>all <g3>files</g3></g2>",
        ),
        ("Write &lt;g1&gt; in <b>bold</b>", "Write <g1> in <g2>bold</g2>"),
        ("A hat<br>\n  that is red.", "A hat that is red."),
    ],
)
def test_the_translator_gets_as_few_tags_as_will_do(html, text):
    assert sent("a.html", html) == {text}
    assert drafted("a.html", html, same) == html


def test_tags_move_with_their_words():
    moved = drafted(
        "a.html", "A <b>red</b> <a href=x>hat</a>.", lambda _: "Un <g2> bonnet </g2><g1>rouge</g1>."
    )
    assert moved == "Un <a href=x>bonnet</a> <b>rouge</b>."


def test_tags_whose_other_halves_are_elsewhere_do_not_change_places():
    def swapped(text):
        return "A <x2/>hat <x1/>red" if "<" in text else text

    assert drafted("a.html", "A </b>red <b>hat", swapped) == "A </b>red <b>hat"


@pytest.mark.parametrize(
    "damaged",
    [
        "A red <g2>hat</g2> %s %d",
        "A </g1>red<g1> <g2>hat</g2> %s %d",
        "A <g1>red <g2></g1>hat</g2> %s %d",
        "A <g1>red <g2>hat</g2></g1> %s %d",
        "A <g1>red</g1><g1></g1> <g2>hat</g2> %s %d",
        "A <g1>red</g1> <g2>hat</g2> %d %s",
        "A <g1>red</g1> <g2>hat</g2> %s",
        "A <g1>red</g1> <g2>hat</g2> %s %d <x9/>",
        "",
    ],
)
def test_a_damaged_translation_is_made_again_in_pieces_and_flagged(damaged):
    draft = run(
        "a.html", "A <b>red</b> <i>hat</i> %s %d", lambda t: damaged if "<" in t else t.upper()
    )
    assert draft.content == b"A <b>RED</b> <i>HAT</i> %s %d"
    assert (draft.counts, draft.remarks[0].flags) == ((1, 0, 1, 0), ("markup",))


def test_counts_remarks_and_progress():
    answers = {
        "One.": Answer("Eins.", ("memory",)),
        "Two.": Answer("Zwei.", ("unsure", "length")),
        "Three.": Answer("", ("refused",), "too long"),
        "Four.": Answer(""),
    }
    seen, steps = [], []
    text = "One.\nTwo.\nThree.\nFour.\n***\nOne.\n"
    draft = run("a.txt", text, answers.get, seen=seen, progress=lambda *step: steps.append(step))
    assert draft.content == b"Eins.\nZwei.\nThree.\nFour.\n***\nEins.\n"
    assert draft.counts == documents.Counts(drafted=3, from_memory=2, flagged=1, refused=2)
    assert [remark[:2] for remark in draft.remarks] == [
        ("Two.", ("unsure", "length")),
        ("Three.", ("refused",)),
        ("Four.", ("refused",)),
    ]
    assert (sorted(seen), steps) == (sorted(answers), [(0, 4), (4, 4)])


INLINE = st.recursive(
    st.sampled_from(
        ["word", " ", "two words", "\n ", "<br/>", "<img/>", "%s", "&amp;", "<kbd>k</kbd>"]
    ),
    lambda inner: st.builds(
        lambda tag, parts: f"<{tag}>{''.join(parts)}</{tag}>",
        st.sampled_from("abi"),
        st.lists(inner, max_size=4),
    ),
    max_leaves=12,
)


@given(parts=st.lists(INLINE, max_size=4), random=st.randoms())
def test_no_translator_can_break_the_markup(parts, random):
    def shuffled(text):
        words = text.replace("<", " <").replace(">", "> ").split()
        return " ".join(random.sample(words, len(words)))

    def elements(page):
        return sorted((e.tag, e.getparent().tag) for e in etree.fromstring(page).iterdescendants())

    page = f"<p>{''.join(parts)}</p>"
    assert drafted("a.html", page, same) == page
    for change in (shuffled, careless):
        assert elements(drafted("a.html", page, change)) == elements(page)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", b"", "must end in one of .po"),
        ("a.txt", b"fine\ncaf\xe9", "line 2: this is not utf-8"),
        ("a.txt", "no mark".encode("utf-16-le"), "not utf-8"),
        ("a.html", b"<meta charset=base64>", "encoding base64 is unknown"),
        ("a.po", b"just words", "not a valid PO"),
        ("a.xlf", b"<?xml version='1.0'?>\n<xliff>\n</file>", "line 3: not readable as XML"),
        ("a.xlf", b"<tmx/>", "not XLIFF"),
        ("a.xlf", b"<xliff>" + b"<g>" * 300, "depth"),
        ("a.srt", b"just words", "no line is a time code"),
        ("a.docx", b"just words", "not a readable Office file"),
        ("a.xlsx", b"just words", "not a readable Office file"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(name, content, cause):
    with pytest.raises(UserError, match=cause):
        documents.read(name, content)


def test_limits(monkeypatch):
    monkeypatch.setattr(formats, "MAX_SEGMENTS", 2)
    with pytest.raises(UserError, match="over 2 segments"):
        documents.read("a.txt", b"One.\nTwo.\nThree.")
    with pytest.raises(UserError, match="over 500,000 lines"):
        documents.read("a.md", b"a\n" * 500_001)
    with pytest.raises(UserError, match="over 50 MB"):
        documents.read("a.txt", bytes(documents.MAX_BYTES + 1))
