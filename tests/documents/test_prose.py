"""Plain text, subtitles, HTML and Markdown."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.documents.translators import capitals, careless, drafted, run, same, sent

TEXT = """A title
The ferry leaves when the tide is high, and the
Captain waits for nobody. Be there early.

- a rope
- a lamp

apple
pear
"""

SRT = """1
00:00:01,000 --> 00:00:02,500 X1:10 X2:20
{\\an8}The ferry leaves
when the <i>tide</i> is high.

2
00:00:03,000 --> 00:00:04,000
- Are you coming?
- Not yet.
7
00:00:05,000 --> 00:00:06,000
<i>Salt & rope,</i>
<i>all day.</i>

8
00:00:07,000 --> 00:00:08,000

9
00:00:09,000 --> 00:00:10,000
42
"""

VTT = """WEBVTT - kept

NOTE this stays

STYLE
::cue { color: red }

opening
00:01.000 --> 00:02.000 line:0 align:start
<v Ana>Salt &amp; rope
<v Ben>Take <c.loud>both</c> <00:01.500>now
"""

HTML = """<!DOCTYPE html>
<html><head><title>The ferry</title><meta name="description" content="Times &amp; fares">
<style>p > b { color: red }</style><script>if (a < b) say("hello")</script></head>
<BODY><p class=x>The ferry <a href="/go?a=1&amp;b=2" title="All times">leaves</a> when
   the tide is &lt; 2&nbsp;m.<!-- a comment -->
<p translate="no">Sea Star<p>Type <code>go <b>now</b></code> or <span translate=no>Ahoy</span>.
<pre>as it is</pre><img src=a.png alt="A boat"><ul><li>Rope<br>Lamp<li>Salt</ul></BODY></html>
"""

MARKDOWN = """---
title: stays
---
# The ferry #

Fares
=====

> The **old** ferry leaves when `tide > 2` and
> the [captain](https://example.org/a_b "Kept") is *ready*.[^1]

1. See [the map][map] or <https://example.org>.
   - [x] Pack a ![red lamp](lamp.png) for $x^2$ nights\\
     Then press <kbd>Go</kbd> \\*twice\\*

```sh
echo stays
```

    indented stays

| rope | rope \\| salt |
|:-----|---:|
| 12 | rope |

<div align="center">Fair <b>winds</b></div>

[map]: https://example.org/map
[^1]: Or nearly.
"""

SAMPLES = {"a.txt": TEXT, "a.srt": SRT, "a.vtt": VTT, "a.html": HTML, "a.md": MARKDOWN}


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(
    ("mark", "line_end", "encoding"),
    [("", "\n", "utf-8"), ("\ufeff", "\r\n", "utf-8"), ("\ufeff", "\r", "utf-16-be")],
)
def test_line_ends_and_encodings_are_kept(name, mark, line_end, encoding):
    def saved(text):
        return (mark + text.replace("\n", line_end)).encode(encoding)

    assert run(name, saved(SAMPLES[name]), same).content == saved(SAMPLES[name])
    assert run(name, saved(SAMPLES[name])).content == saved(drafted(name, SAMPLES[name]))


def test_wrapped_sentences_are_whole_and_lists_are_not_joined():
    assert sent("a.txt", TEXT) == {
        "A title",
        "The ferry leaves when the tide is high, and the Captain waits for nobody. Be there early.",
        *("a rope", "a lamp", "apple", "pear"),
    }


@given(st.text("ab A.-1 \t\r\n\u2028<>%ü"))
def test_any_plain_text_comes_back(text):
    assert drafted("a.txt", text, same) == text


def test_cues():
    assert sent("a.srt", SRT) == {
        "The ferry leaves when the <g1>tide</g1> is high.",
        *("Are you coming?", "Not yet.", "<g1>Salt & rope,</g1> <g2>all day.</g2>"),
    }
    assert sent("a.vtt", VTT) == {"Salt & rope", "Take <g1>both</g1> <x2/>now"}
    assert "<v Ana>1 &lt; 2 --&gt; A\n" in drafted(
        "a.vtt", VTT, lambda text: "1 < 2 --> A" if "Salt" in text else text
    )


def test_a_cue_is_broken_again_at_the_same_share_of_its_length():
    cue = "1\n00:00:01,000 --> 00:00:02,000\n{}\n"
    source = cue.format("The ferry\nleaves now")
    assert drafted("a.srt", source, lambda _: "Die Fähre legt in Kürze ab") == cue.format(
        "Die Fähre legt\nin Kürze ab"
    )
    assert drafted("a.srt", source, lambda _: "开船了") == cue.format("开船了")


def test_html():
    assert sent("a.html", HTML) == {
        *("The ferry", "Times & fares", "All times", "A boat", "Rope", "Lamp", "Salt"),
        "The ferry <g1>leaves</g1> when the tide is < 2\xa0m.",
        "Type <x1/> or <x2/>.",
    }
    assert '&amp;b=2" title="ALL TIMES">LEAVES</a>' in drafted("a.html", HTML)


def test_a_comment_with_no_end_takes_the_rest_of_the_page():
    assert drafted("a.html", "<p>rope <!-- salt <p>tar") == "<p>ROPE <!-- salt <p>tar"


def test_a_translation_stays_text_in_html():
    page = drafted("a.html", "<img alt=Boat><p>Boat", lambda _: '" onload="x & 1 < 2')
    assert page == '<img alt="&quot; onload=&quot;x &amp; 1 &lt; 2"><p>" onload="x &amp; 1 &lt; 2'


def test_a_page_keeps_its_charset_and_takes_the_new_language():
    page = '<html lang="fr"><meta charset="iso-8859-1"><p>café'.encode("latin-1")
    assert run("a.html", page, lambda text: f"{text} א", ("fr", "he")).content == (
        b'<html lang="he" dir="rtl"><meta charset="iso-8859-1"><p>caf\xe9 &#1488;'
    )


def test_markdown():
    assert sent("a.md", MARKDOWN) == {
        *("The ferry", "Fares", "red lamp", "rope", "rope | salt", "Or nearly."),
        "The <g1>old</g1> ferry leaves when <x2/> and the <g3>captain</g3> is <g4>ready</g4>.",
        "See <g1>the map</g1> or <x2/>.",
        "Pack a <x1/> for <x2/> nights",
        "Then press <x1/> *twice*",
        "Fair <g1>winds</g1>",
    }
    assert "- [x] PACK A ![RED LAMP](lamp.png) FOR $x^2$" in drafted("a.md", MARKDOWN)


def test_a_link_named_by_its_text_keeps_its_address():
    assert drafted("a.md", "See [map].\n\n[map]: /m\n") == "SEE [MAP][map].\n\n[map]: /m\n"


def structure(markdown):
    tokens = MarkdownIt().enable("table").parse(markdown)
    inner = [
        c.type for t in tokens for c in t.children or () if c.type not in ("text", "softbreak")
    ]
    return [token.type for token in tokens], inner


BLOCKS = st.lists(
    st.sampled_from(
        ["# A *b* c\n", "a **b** c\nd e\n", "> a `b`\n> c d\n", "- a [b](c)\n  d\n", "a|b\n-|-\n"]
    ),
    min_size=1,
    max_size=4,
).map("\n".join)


@given(markdown=BLOCKS, noise=st.text("#*_`[]()|-+>1.!\\~= ", max_size=6))
def test_a_translation_stays_text_in_markdown(markdown, noise):
    assert drafted("a.md", markdown, same) == markdown
    for change in (careless, lambda text: f"{noise} {capitals(text)} {noise}"):
        assert structure(drafted("a.md", markdown, change)) == structure(markdown)
