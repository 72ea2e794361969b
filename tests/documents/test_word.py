import io
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from tests.documents.translators import capitals, careless, run, same, sent
from tfpivot.documents import office
from tfpivot.errors import UserError

PARAGRAPH = f"""<w:p {nsdecls("w")}><w:bookmarkStart w:id="1" w:name="top"/>
<w:r><w:t>Se</w:t></w:r><w:proofErr w:type="spellEnd"/>
<w:r><w:rPr><w:lang w:val="en-GB"/></w:rPr><w:t xml:space="preserve">e </w:t></w:r>
<w:hyperlink w:anchor="top"><w:r><w:rPr><w:i/></w:rPr><w:t>maps</w:t></w:r></w:hyperlink>
<w:r><w:t xml:space="preserve"> on page </w:t></w:r>
<w:r><w:fldChar w:fldCharType="begin"/></w:r><w:r><w:instrText>PAGE</w:instrText></w:r>
<w:r><w:fldChar w:fldCharType="separate"/></w:r><w:r><w:t>3</w:t></w:r>
<w:r><w:fldChar w:fldCharType="end"/></w:r>
<w:del w:id="2" w:author="A"><w:r><w:delText>gone</w:delText></w:r></w:del>
<w:r><w:pict><w:txbxContent><w:p><w:r><w:t>In a box</w:t></w:r></w:p></w:txbxContent></w:pict></w:r>
<w:bookmarkEnd w:id="1"/></w:p>"""


@pytest.fixture(scope="module")
def content():
    document = docx.Document()
    document.add_heading("The ferry")
    paragraph = document.add_paragraph("A ")
    paragraph.add_run("red").bold = True
    paragraph.add_run(" boat.\tIt leaves.")
    paragraph._p.addnext(parse_xml(PARAGRAPH))
    document.add_table(1, 1).cell(0, 0).text = "Rope"
    document.sections[0].header.paragraphs[0].text = "Times"
    document.save(file := io.BytesIO())
    return file.getvalue()


def test_sentences_are_whole_across_runs(content):
    assert sent("a.docx", content) == {
        *("The ferry", "A <g1>red</g1> boat.", "It leaves.", "In a box", "Rope", "Times"),
        "See <g1>maps</g1> on page <g2>3</g2>",
    }


@pytest.mark.parametrize(
    ("change", "case"), [(same, str), (capitals, str.upper), (careless, str.upper)]
)
def test_structure_and_formats_are_kept(content, change, case):
    draft = run("a.docx", content, change).content
    document = docx.Document(io.BytesIO(draft))
    heading, boat, maps = document.paragraphs
    assert (heading.text, heading.style.name) == (case("The ferry"), "Heading 1")
    assert boat.text == case("A red boat.\tIt leaves.")
    assert [run.text for run in boat.runs if run.bold] == [case("red")]
    assert [(run.text, run.italic) for run in maps.hyperlinks[0].runs] == [(case("maps"), True)]
    assert maps._p.xpath(".//w:fldChar/@w:fldCharType") == ["begin", "separate", "end"]
    assert maps._p.xpath(".//w:instrText/text() | .//w:delText/text()") == ["PAGE", "gone"]
    assert maps._p.xpath(".//w:txbxContent//w:t/text()") == [case("In a box")]
    assert document.tables[0].cell(0, 0).text == case("Rope")
    assert document.sections[0].header.paragraphs[0].text == case("Times")
    before, after = (zipfile.ZipFile(io.BytesIO(data)) for data in (content, draft))
    changed = {name for name in before.namelist() if before.read(name) != after.read(name)}
    assert changed == {"word/document.xml", "word/header1.xml"}


def test_a_draft_in_hebrew_runs_from_right_to_left(content):
    draft = run("a.docx", content, direction=("en", "he")).content
    heading = docx.Document(io.BytesIO(draft)).paragraphs[0]
    assert heading.runs[0].font.rtl
    assert heading._p.xpath("w:pPr/w:pStyle/following-sibling::w:bidi")


def test_an_archive_that_unzips_to_too_much_is_refused(content, monkeypatch):
    monkeypatch.setattr(office, "MAX_UNZIPPED_BYTES", len(content))
    with pytest.raises(UserError, match="unzips to over"):
        run("a.docx", content)
