"""PO and XLIFF."""

import re
import shutil
import subprocess

import pytest
from lxml import etree
from translate.storage.pypo import pofile

from tests.documents.translators import Answer, capitals, careless, drafted, run, same, sent
from tfpivot.errors import UserError

POT = r"""#, fuzzy
msgid ""
msgstr ""
"Project-Id-Version: ferry 1\n"
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

# A translator's remark
#: ferry.c:3
#, c-format
msgctxt "harbour"
msgid "\n  Give %s the \"%d\" ropes.\n"
msgstr ""

#, c-format
msgid "One boat"
msgid_plural "%d boats"
msgstr[0] ""
msgstr[1] ""

#, python-brace-format
msgid "{name} is <b>late</b>"
msgstr ""

msgid "Done"
msgstr "Fertig"

#~ msgid "Old"
#~ msgstr ""
"""


def check_with_msgfmt(content):
    if not shutil.which("msgfmt"):
        pytest.skip("needs gettext's msgfmt")
    command = ["msgfmt", "--check", "--use-fuzzy", "-o", "-", "-"]
    done = subprocess.run(command, input=content, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_only_empty_messages_are_filled_and_they_are_fuzzy():
    draft = run("a.pot", POT, lambda text: Answer(capitals(text), ("unsure",)))
    header, ropes, boats, late, done, old = pofile.parsestring(draft.content).units
    assert ropes.target == '\n  GIVE %s THE "%d" ROPES.\n'
    assert ropes.getcontext() == "harbour"
    assert ropes.getnotes() == "A translator's remark\ntfpivot: unsure"
    assert [unit.isfuzzy() for unit in (ropes, boats, late, done)] == [True, True, True, False]
    assert (done.target, old.target) == ("Fertig", "")
    assert "Language: de\n" in header.target
    assert "charset=UTF-8" in header.target


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        ("de", ["ONE BOAT", "%d BOATS"]),
        ("ja", ["%d BOATS"]),
        ("ru", ["%d BOATS"] * 3),
        ("ar", ["%d BOATS", "ONE BOAT", *["%d BOATS"] * 4]),
        ("qaa", ["ONE BOAT", "%d BOATS"]),
    ],
)
def test_plurals_follow_the_target_language(language, forms):
    content = run("a.pot", POT, direction=("en", language)).content
    assert pofile.parsestring(content).units[2].target.strings == forms
    check_with_msgfmt(content)


@pytest.mark.parametrize("change", [same, careless, lambda text: f"{text} 5 % {{", lambda _: "a\n"])
@pytest.mark.parametrize("content", [POT, POT.partition("\n\n")[2]], ids=["header", "no header"])
def test_msgfmt_accepts_the_draft_whatever_the_translator_does(change, content):
    check_with_msgfmt(run("a.pot", content, change).content)


def test_a_po_file_keeps_its_line_ends_and_its_charset_if_that_will_do():
    text = POT.replace("CHARSET", "ISO-8859-1").replace("Fertig", "Schön").replace("\n", "\r\n")
    kept = run("a.po", text.encode("latin-1"), same).content
    assert b"Sch\xf6n" in kept
    assert kept.count(b"\n") == kept.count(b"\r\n")
    widened = run("a.po", text.encode("latin-1"), lambda text: f"{text} א").content
    assert "Schön" in widened.decode()
    check_with_msgfmt(widened)


XLIFF_1 = """<?xml version="1.0" encoding="UTF-8"?>
<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
 <file source-language="en-US" original="a" datatype="plaintext"><body>
  {}
 </body></file>
</xliff>
"""
REVIEW = 'state="needs-review-translation" state-qualifier="mt-suggestion"'


def unsure(text):
    return Answer(capitals(text), ("unsure",))


def test_xliff_1():
    source = '<source>A <g id="1">red</g> <ph id="2">&lt;b&gt;</ph> boat &amp; <x id="3"/></source>'
    kept = (
        '<trans-unit id="2"><source>Done</source><target><![CDATA[Fertig]]></target></trans-unit>'
        '<group translate="no"><trans-unit id="3"><source>Name</source></trans-unit></group>'
    )
    target = '<g id="1">RED</g> <ph id="2">&lt;b&gt;</ph> BOAT &amp; <x id="3"/>'
    content = XLIFF_1.format(f'<trans-unit id="1">{source}<note/></trans-unit>{kept}')
    assert drafted("a.xlf", content, unsure) == XLIFF_1.format(
        f'<trans-unit id="1">{source}<target {REVIEW}>A {target}</target>'
        f'<note from="tfpivot">tfpivot: unsure</note><note/></trans-unit>{kept}'
    ).replace('"plaintext"', '"plaintext" target-language="de"')


def test_trados_segments_are_filled_one_by_one():
    mark = '<mrk mtype="seg" mid="{}">{}</mrk>'.format
    unit = (
        '<trans-unit id="1" xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0">'
        f'<source>Go. Stop. Wait.</source><seg-source><g id="1">{mark(1, "Go.")} '
        f"{mark(2, 'Stop.')} {mark(3, 'Wait.')}</g></seg-source>{{}}<sdl:seg-defs>"
        '<sdl:seg id="1"/><sdl:seg id="2"/><sdl:seg id="3" locked="true"/>'
        "</sdl:seg-defs></trans-unit>"
    )
    begun = f'<target><g id="1">{mark(1, "Los.")} <mrk mtype="seg" mid="2"/> </g></target>'
    draft = drafted("a.sdlxliff", XLIFF_1.format(unit.format(begun)))
    assert f'<target><g id="1">{mark(1, "Los.")} {mark(2, "STOP.")} </g></target>' in draft
    assert '<sdl:seg id="1"/><sdl:seg id="2" conf="Draft" origin="mt"' in draft
    draft = drafted("a.sdlxliff", XLIFF_1.format(unit.format("")))
    assert f'<g id="1">{mark(1, "GO.")} {mark(2, "STOP.")} <mrk mtype="seg" mid="3"/></g>' in draft


def test_xliff_2():
    content = (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en">'
        '<file id="f"><unit id="u"><segment><source>A <pc id="1">red</pc>\n   <sc id="2"/>boat'
        '<ec startRef="2"/> of <mrk id="m" translate="no">Ana</mrk></source></segment></unit>'
        "</file></xliff>"
    )
    assert sent("a.xlf", content) == {"A <g1>red</g1> <g2>boat</g2> of <x3/>"}
    draft = drafted("a.xlf", content, unsure)
    assert 'trgLang="de"' in draft
    assert '</note></notes><segment state="initial" subState="tfpivot:needs-review">' in draft
    assert (
        '<target>A <pc id="1">RED</pc>\n   <sc id="2"/>BOAT<ec startRef="2"/> OF '
        '<mrk id="m" translate="no">Ana</mrk></target>'
    ) in draft


def test_entities_are_carried_over_and_never_resolved(tmp_path):
    (tmp_path / "other").write_text("private")
    doctype = f'<!DOCTYPE xliff [<!ENTITY e SYSTEM "{(tmp_path / "other").as_uri()}">]>\n<xliff '
    content = XLIFF_1.format("<trans-unit><source>See &e; now</source></trans-unit>")
    draft = drafted("a.xlf", content.replace("<xliff ", doctype))
    assert "SEE &e; NOW" in draft
    assert "private" not in draft.lower()


def test_xliff_keeps_its_encoding_and_line_ends():
    text = XLIFF_1.format("<trans-unit><source>café</source></trans-unit>")
    content = text.replace("UTF-8", "ISO-8859-1").replace("\n", "\r\n").encode("latin-1")
    draft = run("a.xlf", content, lambda text: f"{text}\x01א").content
    assert b"caf\xe9 &#1488;" in draft
    assert draft.count(b"\r\n") == draft.count(b"\n") == content.count(b"\n")


def test_a_file_for_other_languages_is_refused_but_another_region_will_do():
    content = POT.replace("Language: ", "Language: pt_BR")
    assert run("a.po", content, direction=("en", "pt-pt")).counts.drafted == 4
    with pytest.raises(UserError, match="into pt_BR, not from en into de"):
        run("a.po", content)


def test_a_real_po_file(shared_data):
    content = (shared_data / "formats/django-comments.he.po").read_bytes()
    assert run("a.po", content, same, ("en", "he")).content.strip() == content.strip()
    header, _, rest = content.decode().partition("\n\n")
    emptied = header + "\n\n" + re.sub(r'(?m)^(msgstr\S*) ".*"(\n".*")*', r'\1 ""', rest)
    for change in (same, careless):
        draft = run("a.po", emptied, change, ("en", "he"))
        assert draft.counts.refused == 0
        assert all(
            all(u.target.strings) for u in pofile.parsestring(draft.content).units if u.hasplural()
        )
        check_with_msgfmt(draft.content)


@pytest.mark.parametrize(
    "name",
    [
        *("calibre.docx.xliff", "focus-ios.kab.xliff", "stati.sdlxliff"),
        *("validators.he.xlf", "xliff2-ex.9.5.xlf"),
    ],
)
def test_real_xliff_files(shared_data, name):
    def outline(element):
        codes = [(inner.tag, dict(inner.attrib)) for inner in element.iterdescendants()]
        return "".join(element.itertext()).split(), codes

    root = etree.parse(shared_data / "formats" / name).getroot()
    file = root.find("{*}file")
    direction = file.get("source-language", "en").lower(), file.get("target-language", "fr").lower()
    etree.strip_elements(root, "{*}target")
    for change, compared in ((same, slice(None)), (careless, slice(1, None))):
        draft = run(name, etree.tostring(root), change, direction)
        targets = list(etree.fromstring(draft.content).iter("{*}target"))
        assert targets
        assert draft.counts.refused == 0
        for target in targets:
            assert outline(target)[compared] == outline(target.getprevious())[compared]
