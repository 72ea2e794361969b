import csv
import io
import re
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.documents.translators import Answer, drafted, run, same
from tfpivot.errors import UserError

COLUMNS = {"column": "English", "into": "German"}


@pytest.mark.parametrize(
    ("name", "table", "draft"),
    [
        (
            "a.csv",
            'id,English,German\n"1","a, b",\n2,c,Done\n3,d\n\n4,12,""\n5,,',
            'id,English,German\n"1","a, b","A, B"\n2,c,Done\n3,d,D\n\n4,12,12\n5,,',
        ),
        (
            "a.csv",
            '\ufeffsep=;\r\nOur words\r\n\r\n german ; ENGLISH\r\n; "a\r\n""b"""\r\n',
            '\ufeffsep=;\r\nOur words\r\n\r\n german ; ENGLISH\r\n"A\r\n""B"""; "a\r\n""b"""\r\n',
        ),
        ("a.csv", "English\na\nb,c\n", "English,,German\na,,A\nb,c,B\n"),
        (
            "a.tsv",
            'English\tGerman\n"Go," I say\t\n',
            'English\tGerman\n"Go," I say\t"GO," I SAY\n',
        ),
    ],
)
def test_only_the_empty_cells_change(name, table, draft):
    assert drafted(name, table, **COLUMNS) == draft


@given(
    rows=st.lists(st.lists(st.text('ab ,;"\n\t'), min_size=2, max_size=2)),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_table_comes_back(rows, delimiter, quoting):
    rows = [[note, f"a{text}"] for note, text in rows]
    file = io.StringIO(newline="")
    csv.writer(file, delimiter=delimiter, quoting=quoting).writerows([["Note", "English"], *rows])
    draft = io.StringIO(drafted("a.csv", file.getvalue(), same, **COLUMNS), newline="")
    assert list(csv.reader(draft, delimiter=delimiter))[1:] == [[*row, row[1]] for row in rows]


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        ("id;English\n", {}, "--column.*'id', 'English'"),
        ("id;Text\n", COLUMNS, "no column is called 'English'.*'id', 'Text'"),
        ("English,English\n", COLUMNS, "several columns"),
        ("English\n", {"column": "English", "into": "english"}, "column of their own"),
        ('English\n"a" b\n', COLUMNS, "line 2: not valid CSV"),
        ("English,German\n", {"column": "German", "into": "English"}, "from german into english"),
    ],
)
def test_mistakes(table, options, cause):
    with pytest.raises(UserError, match=cause):
        run("a.csv", table, **options)


def test_a_formula_stays_text_in_csv():
    assert drafted("a.csv", "English\na\n", lambda _: "=1+1", **COLUMNS).endswith("a,'=1+1\n")


def test_a_workbook():
    book = openpyxl.Workbook()
    rows = [["Our words"], ["English", "German"], ["rope"], ["salt", "Salz"], ["sum"], [7], ["=A6"]]
    for row in rows:
        book.active.append(row)
    book.create_sheet("More").append(["English"])
    book["More"].append(["rope"])
    book.save(file := io.BytesIO())
    answers = {"rope": Answer("Seil", ("unsure",)), "sum": Answer("=1+1")}
    draft = run("a.xlsx", file.getvalue(), answers.get, **COLUMNS)
    first, more = openpyxl.load_workbook(io.BytesIO(draft.content))
    assert [cell.value for cell in first["A"]] == [row[0] for row in rows]
    assert [cell.value for cell in first["B"][2:]] == ["Seil", "Salz", "=1+1", None, None]
    assert (first["B3"].comment.text, first["B5"].data_type) == ("tfpivot: unsure", "s")
    assert list(more.values) == [("English", "German"), ("rope", "Seil")]


def test_a_workbook_keeps_what_openpyxl_would_drop():
    book = openpyxl.Workbook()
    for row in [
        ["German", "English", "Sum"],
        [None, "rope", "=1+1"],
        [None, "salt"],
        [None, "tar"],
    ]:
        book.active.append(row)
    book.active.merge_cells("A3:A4")
    book.save(plain := io.BytesIO())
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(file := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(name, re.sub(rb"</f><v(/>|></v>)", b"</f><v>2</v>", source.read(name)))
        target.writestr("xl/slicers/slicer1.xml", "<slicers/>")
    draft = io.BytesIO(run("a.xlsx", file.getvalue(), **COLUMNS).content)
    assert zipfile.ZipFile(draft).read("xl/slicers/slicer1.xml") == b"<slicers/>"
    rows = openpyxl.load_workbook(draft, data_only=True, read_only=True).active.values
    assert list(rows)[1:] == [("ROPE", "rope", 2), ("SALT", "salt", None), (None, "tar", None)]
