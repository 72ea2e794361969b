import pytest

from tests.corpus.reading import captions, pairs
from tfpivot.errors import UserError


def tmx(*units, prolog=""):
    variant = '<tuv xml:lang="{}"><seg>{}</seg></tuv>'.format
    body = "\n".join(f"<tu>{''.join(map(variant, unit, unit.values()))}</tu>" for unit in units)
    return f"{prolog}<tmx><header/><body>{body}</body></tmx>"


def test_tmx_drops_markup_and_keeps_its_text(write):
    english = "A <bpt>&lt;b></bpt><hi>red</hi><ept>&lt;/b></ept><ph>&lt;br/></ph>door<!-- x -->."
    part = pairs(write("a.tmx", tmx({"DE-de": "Rot &amp; zu.", "en-US": english}, {"en": "only"})))
    assert part.rows == [("A red door.", "Rot & zu.")]
    assert part.report.dropped == {"untranslated": 1}


def test_tmx_keeps_to_one_variant_of_a_language(write):
    first = {"en-US": "color", "en-GB": "colour", "de": "Farbe"}
    path = write("a.tmx", tmx(first, {"en-GB": "grey", "de": "grau", "en-US": "gray"}))
    assert pairs(path).rows == [("color", "Farbe"), ("gray", "grau")]
    assert pairs(path, languages=("en-gb", "en")).rows == [("colour", "color"), ("grey", "gray")]
    with pytest.raises(UserError, match="has en-us, en-gb, de"):
        pairs(path, languages=("en", "fr"))


def test_xml_is_read_in_the_encoding_that_it_declares(write):
    unit = {"en": "door", "de": "Tür"}
    declared = tmx(unit, prolog='<?xml version="1.0" encoding="ISO-8859-1"?>')
    assert pairs(write("a.tmx", declared.encode("latin-1"))).rows == [("door", "Tür")]
    assert pairs(write("b.tmx", tmx(unit).encode("utf-16"))).rows == [("door", "Tür")]
    undeclared = write("c.tmx", tmx(unit).encode("latin-1"))
    with pytest.raises(UserError, match="line 1: .*`encoding:`"):
        pairs(undeclared)
    assert pairs(undeclared, encoding="latin-1").rows == [("door", "Tür")]


def test_xml_reads_no_other_file(write):
    other = write("other.txt", "from another file")
    prolog = f'<!DOCTYPE tmx [<!ENTITY x SYSTEM "{other.as_uri()}">]>'
    with pytest.raises(UserError, match="entity &x; is not expanded"):
        pairs(write("a.tmx", tmx({"en": "&x;", "de": "b"}, prolog=prolog)))
    broken = write("broken.dtd", "<!this would not parse")
    prolog = f'<!DOCTYPE tmx SYSTEM "{broken.as_uri()}">'
    assert pairs(write("b.tmx", tmx({"en": "a", "de": "b"}, prolog=prolog))).rows == [("a", "b")]


def test_xliff_1(write):
    path = write(
        "a.xlf",
        """<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
        <file source-language="de-DE" target-language="en-US"><body>
        <trans-unit><source>Eine <g id="1">Tür</g><x id="2"/></source><target>A door</target>
          <alt-trans><target>A gate</target></alt-trans></trans-unit>
        <trans-unit><source>a</source><target state="needs-review-l10n">b</target></trans-unit>
        <trans-unit><source>a</source><target state="new">a</target></trans-unit>
        <trans-unit approved="no"><source>a</source><target>b</target></trans-unit>
        <trans-unit><source>a</source><alt-trans><target>b</target></alt-trans></trans-unit>
        <group translate="no"><trans-unit><source>a</source><target>a</target></trans-unit></group>
        </body></file>
        <file source-language="de" target-language="fr"><body>
        <trans-unit><source>Tür</source><target>porte</target></trans-unit>
        </body></file></xliff>""",
    )
    part = pairs(path)
    assert part.rows == [("A door", "Eine Tür")]
    assert part.report.dropped == {
        "needs review": 1,
        "untranslated": 2,
        "fuzzy": 1,
        "not to be translated": 1,
        "in another language": 1,
    }
    with pytest.raises(UserError, match="has de-DE, en-US, de, fr"):
        pairs(path, languages=("en", "cs"))


def test_xliff_2(write):
    path = write(
        "a.xliff",
        """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="de"><file>
        <unit><segment><source>A <pc id="1">door</pc>.</source><target>Eine Tür.</target></segment>
          <ignorable><source> </source></ignorable>
          <segment state="final"><source>Yes.</source><target>Ja.</target></segment>
          <segment state="initial"><source>No.</source><target>Doch.</target></segment></unit>
        </file></xliff>""",
    )
    assert pairs(path).rows == [("A door.", "Eine Tür."), ("Yes.", "Ja.")]


PO = r"""msgid ""
msgstr ""
"Content-Type: text/plain; charset=ISO-8859-2\n"
"Language: cs_CZ\n"
"Plural-Forms: nplurals=3; plural=(n==1) ? 0 : (n>=2 && n<=4) ? 1 : 2;\n"

msgctxt "house"
msgid "The \"door\""
msgstr "Dve"
"ře\n"

msgid "%d dog"
msgid_plural "%d dogs"
msgstr[0] "%d pes"
msgstr[1] "%d psi"
msgstr[2] "%d psů"

#, fuzzy
msgid "cat"
msgstr "pes"

msgid "bird"
msgstr ""

#~ msgid "old"
#~ msgstr "starý"
"""


def test_po(write):
    path = write("a.po", PO.encode("iso-8859-2"))
    part = pairs(path, languages=("cs", "en"))
    assert part.rows == [("Dveře", 'The "door"'), ("%d pes", "%d dog"), ("%d psů", "%d dogs")]
    assert part.report.dropped == {"fuzzy": 1, "untranslated": 1, "obsolete": 1}
    assert pairs(write("b.po", PO), languages=("cs", "en"), encoding="utf-8").rows == part.rows
    with pytest.raises(UserError, match="translations into cs_CZ"):
        pairs(path)
    with pytest.raises(UserError, match="not a valid PO file.*line 3"):
        pairs(write("c.po", 'msgid "a"\nmsgstr "b"\nnonsense\n'))


def test_aligned_files_stay_aligned_past_an_empty_line(write):
    part = pairs(write("a.en", "one\n\nthree\tx\n\n"), write("a.de", "eins\nzwei\ndrei"))
    assert part.rows == [("one", "eins"), ("three x", "drei")]


def test_aligned_files_of_unequal_length_are_refused_with_both_counts(write):
    with pytest.raises(UserError, match=r"a\.en has 4 lines, but .*a\.de has 2"):
        pairs(write("a.en", "1\n2\n3\n4\n"), write("a.de", "1\n2\n"))


def test_iwslt(write):
    tags = "<doc>\n<url>u</url>\n<talkid>{}</talkid>\n<title>t</title>\n{}\n</doc>\n".format
    english = write("train.tags.en-de.en", tags(1, "<3 you"))
    assert pairs(english, write("train.tags.en-de.de", tags(1, "Ja"))).rows == [("<3 you", "Ja")]
    with pytest.raises(UserError, match="in talk 1, but .* in talk 2"):
        pairs(english, write("train.tags.en-de.de", tags(2, "Ja")))
    xml = '<mteval><doc docid="1"><title>t</title><seg id="{}"> {} </seg></doc></mteval>'.format
    english = write("en.xml", xml(1, "Yes"))
    assert pairs(english, write("de.xml", xml(1, "Ja"))).rows == [("Yes", "Ja")]
    with pytest.raises(UserError, match="segment 2 of talk 1"):
        pairs(english, write("de.xml", xml(2, "Ja")))


@pytest.mark.parametrize(
    ("names", "language", "kept", "first"),
    [
        (["tico19.en-ckb.first300.tmx"], "ckb", 300, "about how long"),
        (["ImportTest1A.tmx"], "fr", 2, "First segment"),
        (["ImportTest1C.tmx"], "ja", 3, "First entry in US"),
        (["validators.he.xlf"], "he", 95, "This value"),
        (["xliff2-ex.9.5.xlf"], "fr", 1, "High Altitude"),
        (["django-comments.he.po"], "he", 67, "Content"),
        (["tatoeba.en-ar.txt"], "ar", 2000, "Hi."),
        ([f"IWSLT17.TED.dev2010.en-de.{side}.xml" for side in ("en", "de")], "de", 888, "Last"),
    ],
)
def test_real_parallel_files(shared_data, names, language, kept, first):
    rows = pairs(
        *(shared_data / "formats" / name for name in names), languages=("en", language)
    ).rows
    assert len(rows) == kept
    assert rows[0][0].startswith(first)


@pytest.mark.parametrize(
    ("name", "kept"),
    [("coco_captions_sample.json", 100), ("Flickr8k.token.head.txt", 2500), ("1000.eng", 1)],
)
def test_real_caption_files(shared_data, name, kept):
    rows = captions(shared_data / "formats" / name).rows
    assert len(rows) == kept
    assert all(image.endswith(".jpg") for image, _ in rows)


def test_control_characters_do_not_cost_a_whole_xml_file(write):
    units = [{"en": f"e&#x1E;mail&#11;{n}&#x1f; &amp;\x02 ü&#x41;", "de": "a"} for n in range(2000)]
    for encoding in ("utf-8", "utf-16"):
        rows = pairs(write("a.tmx", tmx(*units).encode(encoding))).rows
        assert rows == [(f"e-mail {n} & üA", "a") for n in range(2000)]


def xliff(units):
    return (
        '<xliff xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0" xmlns:mq="MQXliff" '
        'xmlns:m="http://www.memsource.com/mxlf/2.0">'
        f'<file source-language="en" target-language="de">{units}</file></xliff>'
    )


def test_a_trados_unit_is_read_by_segment_and_status(write):
    statuses = ["Translated", "Draft", "RejectedSignOff", "Unspecified", "ApprovedSignOff"]
    mark = '<mrk mtype="seg" mid="{}">{}</mrk>'.format
    deleted = '<mrk mtype="x-sdl-deleted">alt</mrk><mrk mtype="x-sdl-added">neu</mrk>'
    source = "".join(mark(n, f"e{n}") for n in range(6))
    target = "".join(mark(n, f"{deleted} {n}") for n in reversed(range(5)))
    defined = "".join(f'<sdl:seg id="{n}" conf="{conf}"/>' for n, conf in enumerate(statuses))
    unit = (
        f"<trans-unit><source>all</source><seg-source><g>{source}</g></seg-source>"
        f"<target>{target}</target><sdl:seg-defs>{defined}</sdl:seg-defs></trans-unit>"
    )
    part = pairs(write("a.sdlxliff", xliff(unit)))
    assert part.rows == [("e0", "neu 0"), ("e4", "neu 4")]
    assert part.report.dropped == {"draft": 1, "rejected": 1, "untranslated": 2}


def test_the_statuses_of_other_tools(write):
    unit = "<trans-unit {}><source>a</source><target {}>b{}</target></trans-unit>".format
    units = [
        unit('mq:status="Proofread"', "", '<mrk mtype="x-mq-tc" mq:tctype="del">x</mrk>'),
        unit('mq:status="MachineTranslated"', "", ""),
        unit('m:confirmed="0"', "", ""),
        unit("", 'state="translated" state-qualifier="rejected-inaccurate"', ""),
    ]
    part = pairs(write("a.xlf", xliff("".join(units))))
    assert (part.rows, part.report.dropped) == ([("a", "b")], {"draft": 2, "rejected": 1})


def test_a_range_joins_its_verse_to_the_one_before(write):
    english, german = "a|b|<range>|d|e||g", "A|<range>|C|D|E|<range>|G"
    files = [
        write(name, text.replace("|", "\n")) for name, text in (("a.en", english), ("a.de", german))
    ]
    table = "\n".join(map("\t".join, zip(english.split("|"), german.split("|"), strict=True)))
    for part in (pairs(*files), pairs(write("a.tsv", table))):
        assert part.rows == [("a b", "A C"), ("d", "D"), ("g", "G")]
        assert part.report.first_dropped_line == {"untranslated": 5}


def test_a_language_code_is_no_file_type(write):
    files = write("a.es", "Uno\n"), write("a.tar", "Bilé\n")
    assert pairs(*files, languages=("es", "tar")).rows == [("Uno", "Bilé")]
    with pytest.raises(UserError, match="not a .tar file"):
        pairs(*files)


def srt(*cues):
    return "".join(
        f"{n}\r\n00:00:{start:02},000 --> 00:00:{end:02},100\r\n{text}\r\n\r\n"
        for n, (start, end, text) in enumerate(cues, 1)
    )


def test_subtitles_are_paired_by_time(write):
    english = srt(
        (1, 2, "[music]"),
        (3, 6, "<i>Boil</i> it.\nWait."),
        (7, 8, "We have"),
        (9, 10, "seen it."),
    )
    german = srt((3, 4, "Kochen."), (5, 6, "Warten."), (7, 8, "Wir haben es"), (9, 10, "gesehen."))
    vtt = "WEBVTT\n\n" + german.replace(",", ".").replace("\n2", "\nNOTE a remark\n\nsecond")
    for other in (write("de.srt", german), write("de.vtt", vtt)):
        part = pairs(write("en.srt", english), other)
        assert part.rows == [
            ("Boil it. Wait.", "Kochen. Warten."),
            ("We have seen it.", "Wir haben es gesehen."),
        ]
        assert part.report.dropped == {"without a cue at the same time": 1}
    late = srt((2, 3, "a"), (4, 7, "b"), (8, 9, "c"))
    with pytest.raises(UserError, match="different times"):
        pairs(write("en.srt", english), write("de.srt", late))


def test_android_strings_are_paired_by_name(write):
    english = r"""<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
      <string name="a">Don\'t <b>go</b>,\n<xliff:g id="n">%1$s</xliff:g></string>
      <string name="b" translatable="false">App</string><string name="c">@string/a</string>
      <plurals name="p"><item quantity="one">a day</item>
        <item quantity="other">days</item></plurals>
      <string-array name="r"><item>red</item><item>blue</item></string-array>
      <string-array name="s"><item>up</item><item>down</item></string-array></resources>"""
    german = """<resources><string-array name="s"><item>ab</item></string-array>
      <string-array name="r"><item>rot</item><item>blau</item></string-array>
      <plurals name="p"><item quantity="other">Tage</item><item quantity="one">Tag</item></plurals>
      <string name="c">@string/a</string><string name="a">"Bleib, %1$s"</string></resources>"""
    part = pairs(write("en.xml", english), write("de.xml", german))
    assert part.rows == [
        ("Don't go, %1$s", "Bleib, %1$s"),
        *[("a day", "Tag"), ("days", "Tage"), ("red", "rot"), ("blue", "blau")],
    ]
    assert part.report.dropped == {"not to be translated": 2, "untranslated": 3}
