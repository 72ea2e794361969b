import csv
import gzip
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.corpus.reading import captions, pairs
from tfpivot.corpus.iapr import read_iapr_annotation
from tfpivot.errors import UserError
from tfpivot.text.cleaning import normalise

PAIRS = [("A door.", "Eine Tür."), ("Yes, now.", "Ja, jetzt.")]
BODY = "A door.\tEine Tür.\nYes, now.\tJa, jetzt.\n"
REVERSED = "Eine Tür.\tA door.\nJa, jetzt.\tYes, now.\n"
RECORDS = [{"id": 7, "translation": {"de": de, "en": en}} for en, de in PAIRS]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", BODY),
        ("a.TSV.gz", gzip.compress(BODY.encode(), mtime=0)),
        ("a.tsv", "\ufeffen\tde\r\n" + BODY.replace("\n", "\r\n").strip()),
        ("a.tsv", "Deutsch\tEnglisch\n" + REVERSED),
        ("a.tsv", "text_de\tEnglish (United States)\n" + REVERSED),
        ("a.tsv", "de-AT\ten_US\n" + REVERSED),
        ("a.tsv", "Translation\tEnglish\n" + REVERSED),
        ("a.tsv", "Target\tSource text\n" + REVERSED),
        ("a.tsv", "My glossary\n\neng\tdeu\n" + BODY + "\n\t\neng\tdeu\n"),
        ("a.txt", BODY.replace("\n", "\tCC-BY 2.0 (France) Attribution: tatoeba.org #1\n")),
        ("a.tsv", "1\tA door.\t8\tEine Tür.\n2\tYes, now.\t9\tJa, jetzt.\n"),
        ("a.csv", 'A door.,Eine Tür.\n"Yes,\nnow.", "Ja,\rjetzt."\n'),
        ("a.csv", "A door.;Eine Tür.\nYes, now.;Ja, jetzt.\n"),
        ("a.csv", "sep=;\nA door.;Eine Tür.;;\nYes, now.;Ja, jetzt.;;\n"),
        ("a.csv", "id;note;German;en\n1;x;Eine Tür.;A door.\n2;;Ja, jetzt.;Yes, now.\n"),
        ("a.jsonl", "\n\n".join(map(json.dumps, RECORDS))),
        ("a.jsonl", "\n".join(map(json.dumps, PAIRS))),
        ("a.json", json.dumps(RECORDS, indent=2)),
    ],
)
def test_the_same_pairs_however_they_were_saved(write, name, content):
    assert pairs(write(name, content)).rows == PAIRS


@pytest.mark.parametrize(
    ("name", "content", "cure"),
    [
        ("a.tsv", "one\teins\tun\ntwo\tzwei\tdeux\n", "line 1: .*columns:"),
        ("a.tsv", "en\tfr\none\tun\n", "header has 'fr'"),
        ("a.csv", "id,German\n1,eins\n", "header has 'id'"),
        ("a.tsv", "en-US\ten-GB\tde\ncolor\tcolour\tFarbe\n", "'en-US' or 'en-GB'"),
        ("a.tsv", "one eins\ntwo zwei\n", "no row has two columns"),
        ("a.csv", "a,b;c\nd;e,f\n", "`delimiter:`"),
        ("a.csv", 'a,b\n"open,c\nd,e\n', "line 2: not valid CSV"),
        ("a.jsonl", '{"en": "a", "de": "b"}\n{"en": "a",\n', "line 2: not valid JSON"),
        ("a.jsonl", '{"x": "a", "y": "b"}\n', "`columns:`"),
        ("a.xlsx", "not a workbook", "not a readable .xlsx"),
        ("a.ods", "PK", "Save it as"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cure(write, name, content, cure):
    with pytest.raises(UserError, match=cure):
        pairs(write(name, content))


def test_keys_settle_a_doubt(write):
    path = write("a.tsv", "Eins\tZwei\tDrei\nun\teins\tone\n")
    assert pairs(path, columns=("drei", "Zwei")).rows == [("one", "eins")]
    assert pairs(path, columns=(3, 2), header=True).rows == [("one", "eins")]
    assert pairs(write("b.tsv", "Xyz\tEnglish\nja\tyes\n"), header=True).rows == [("yes", "ja")]
    assert len(pairs(write("c.tsv", "English\tDeutsch\nyes\tja\n"), header=False).rows) == 2
    assert pairs(write("d.csv", "a,b;c\n"), delimiter=";").rows == [("a,b", "c")]
    assert pairs(write("e.jsonl", '{"x": "a", "y": 1.50}'), columns=("y", "x")).rows == [
        ("1.50", "a")
    ]
    with pytest.raises(UserError, match="no header has the columns"):
        pairs(path, columns=("Vier", "Zwei"))


def test_sentences_about_languages_are_not_a_header(write):
    rows = [("German", "Deutsch"), ("I speak English.", "Ich spreche Deutsch.")]
    assert pairs(write("a.tsv", "\n".join(map("\t".join, rows)))).rows == rows


def test_a_quote_in_a_tsv_is_text_and_a_stray_tab_drops_its_row(write):
    part = pairs(write("a.tsv", '"Go\t"Geh\nnow"\tjetzt"\na\tb\tc\nalone\n'))
    assert part.rows == [('"Go', '"Geh'), ('now"', 'jetzt"')]
    assert part.report.dropped == {"with too many columns": 1, "untranslated": 1}
    assert part.report.first_dropped_line == {"with too many columns": 3, "untranslated": 4}


@pytest.mark.parametrize(
    ("content", "row"),
    [
        ('"Say ""yes"""\tSag ja\n', ('Say "yes"', "Sag ja")),
        ('"Yes, now"\tJa\n', ("Yes, now", "Ja")),
        ('Yes, now\t"Ja; jetzt"\n', ("Yes, now", "Ja; jetzt")),
        ('"Go.\nNow."\t"Geh.\r\nJetzt."\n', ("Go. Now.", "Geh. Jetzt.")),
        ('"Stop."\t"Halt."\n', ('"Stop."', '"Halt."')),
        ('"Stop, Ann."\tHalt, Ann.\n', ('"Stop, Ann."', "Halt, Ann.")),
        ('"Stop, Ann."\tSie rief "Halt".\n', ('"Stop, Ann."', 'Sie rief "Halt".')),
    ],
)
def test_only_a_spreadsheets_quotes_leave_a_tsv(write, content, row):
    assert pairs(write("a.txt", "door\tTür\n" * 300 + content)).rows[300:] == [row]


def test_quotes_in_a_tsv_that_leave_a_doubt(write):
    assert pairs(write("a.tsv", '"a"\t"b"\n"c"\t"d"\n')).rows == [("a", "b"), ("c", "d")]
    assert len(pairs(write("b.tsv", 'a\tb\nc\t"d\ne"\tf\n')).rows) == 3
    mixed = write("c.tsv", '"Say ""yes"""\t"Sag ""ja"""\na 5" nail\tein Nagel\n')
    with pytest.raises(UserError, match="line 2: a quote here is text"):
        pairs(mixed)
    assert pairs(mixed, format="csv").rows[0] == ('Say "yes"', 'Sag "ja"')
    literal = pairs(mixed, format="tsv")
    assert literal.rows[0][0] == '"Say ""yes"""' and "format: csv" in literal.report.warnings[0]


def test_a_header_that_names_one_language_is_believed_or_refused(write):
    for header in ("German\tAnglais", "Allemand\tEnglish"):
        assert pairs(write("a.tsv", f"{header}\n{REVERSED}")).rows == PAIRS
    for header in ("German\tXyz", "English\tFrançais"):
        with pytest.raises(UserError, match="line 1: .*`header: true`"):
            pairs(write("b.tsv", f"{header}\n{REVERSED}"))
    assert pairs(write("c.tsv", "English\tAnglais\n")).rows == [("English", "Anglais")]


@pytest.mark.parametrize("error", ["#N/A", "#NV", "#Н/Д", "#DIV/0!", "#¿NOMBRE?", "Err:502"])
def test_an_error_cell_is_no_translation(write, error):
    part = pairs(write("a.csv", f"en,de\nwell,{error}\n#1,#Brunnen\n"))
    assert (part.rows, part.report.dropped) == ([("#1", "#Brunnen")], {"untranslated": 1})


sentence = st.text(st.characters(codec="utf-8") | st.sampled_from('",;\t\r\n')).map("x{}.".format)


@given(st.lists(st.tuples(sentence, sentence), min_size=1), st.sampled_from(",;\t"))
def test_any_text_survives_a_csv(tmp_path_factory, rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("en", "de"), *rows])
    path = tmp_path_factory.mktemp("csv") / "a.csv"
    path.write_bytes(text.getvalue().encode())
    assert pairs(path).rows == [tuple(map(normalise, row)) for row in rows]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook(tmp_path):
    rows = [["Title"], [], [None, "de", "en"], [None, "a_x000D_b", 2.0], [None, "#N/A", "c"]]
    part = pairs(workbook(tmp_path / "a.xlsx", Notes=[["Read me"]], Text=rows))
    assert part.rows == [("2", "a b")]
    assert part.report.dropped == {"above the header": 1, "untranslated": 1}


def test_two_sheets_need_a_choice(tmp_path):
    path = workbook(tmp_path / "a.xlsx", One=PAIRS[:1], Two=PAIRS[1:])
    with pytest.raises(UserError, match="`sheet:`"):
        pairs(path)
    assert pairs(path, sheet="Two").rows == PAIRS[1:]


CAPTIONS = [("000000000001.jpg", "A dog, wet."), ("000000000001.jpg", "It runs.")]
COCO = [{"image_id": 1, "caption": f"{text}\n"} for _, text in CAPTIONS]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "@\tA dog,\twet.\n@\tIt runs.\n"),
        ("a.tsv", "A dog, wet.\t@\nIt runs.\t@\n"),
        ("a.token", "@#0 A dog, wet.\n@#1\tIt runs.\n"),
        ("captions.txt", 'image,caption\n@,"A dog, wet."\n@,It runs.\n'),
        ("a.csv", "image_name| comment_number| comment\n@| 0| A dog, wet.\n@| 1| It runs.\n"),
        ("a.csv", "id;caption_de;caption_en;file\n1;x;A dog, wet.;@\n2;y;It runs.;@\n"),
        ("a.csv", "photo;lang;text\n@;en;A dog, wet.\n@;de;Ein Hund.\n@;English;It runs.\n"),
        ("a.jsonl", '{"file_name": "@", "captions": ["A dog, wet.", "It runs."]}'),
        ("a.json", json.dumps({"images": [], "annotations": COCO})),
    ],
)
def test_the_same_captions_however_they_were_saved(write, name, content):
    assert captions(write(name, content.replace("@", CAPTIONS[0][0]))).rows == CAPTIONS


def test_coco_names_pictures_by_its_list_of_images(write):
    document = {"images": [{"id": 1, "file_name": "dog.png"}], "annotations": COCO[1:]}
    assert captions(write("a.json", json.dumps(document))).rows == [("dog.png", "It runs.")]
    with pytest.raises(UserError, match="not a COCO caption file"):
        captions(write("b.json", '{"annotations": [{"bbox": []}]}'))


def test_a_photo_folder_with_metadata(write):
    path = write("photos/metadata.jsonl", '{"file_name": "a.png", "text": "A dog."}\n')
    assert captions(path.parent).rows == [("a.png", "A dog.")]


def test_iapr_annotations(write, tmp_path):
    page = "<DOC>\n<DESCRIPTION>{}</DESCRIPTION>\n<IMAGE>images/00/1.jpg</IMAGE>\n</DOC>"
    write("00/1.eng", page.format("a door"))
    german = write("00/1.ger", page.format("Tür &amp; Tor\n& mehr;").encode("latin-1"))
    expected = ("images/00/1.jpg", "Tür & Tor & mehr;")
    assert read_iapr_annotation(german) == expected
    assert captions(tmp_path, "de", encoding="latin-1").rows == [expected]
    with pytest.raises(UserError, match=r"1\.ger, line 2: .*`encoding:`"):
        captions(tmp_path, "de")
