import pytest

from tests.corpus.reading import plain
from tfpivot.errors import UserError

ONE, TWO = "Ja, der Brunnen ist voll.", "Es regnet seit Tagen."


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", f"\t{ONE}\n<range>\n\t{TWO}\n"),
        ("a.csv", f"{ONE}\n{TWO}\n"),
        ("a.csv", f'text\n"{ONE}"\n{TWO}\n'),
        ("a.csv", f"id;note;German\n1;a long remark on the first row;{ONE}\n2;;{TWO}\n"),
        ("a.csv", f"7\tdeu\t{ONE}\n8\tfra\tIl pleut.\n9\tdeu\t{TWO}\n"),
        ("a.tsv", f"7\tdeu\t{ONE}\tanna\t2020-01-02\n8\tdeu\t{TWO}\tbo\t\\N\n"),
        ("a.tsv", f"My stories\n\nid\tlanguage\ttext\n7\tde\t{ONE}\n8\tde\t{TWO}\n"),
        ("a.tsv", f"en\tde\nYes, the well is full.\t{ONE}\nIt has rained for days.\t{TWO}\n"),
        ("a.csv", f'# Stories\n# 2026\nid,text\n7,"{ONE}"\n8,{TWO}\n'),
        ("a.tsv", f"7;deu;{ONE}\n;deu;{TWO}\n"),
        ("a.csv", f'id, text\n7, "{ONE}"\n8, {TWO}\n'),
        ("a.txt", f"GEN 1:1\t{ONE}\nGEN 1:2\t{TWO}\n"),
        ("a.tsv", f"pos\t{ONE}\nneg\t{TWO}\n"),
        ("a.srt", f"1\n0:00:01,000 --> 0:00:02,000\n{ONE}\n\n2\n0:00:03,0 --> 0:00:04,0\n{TWO}"),
    ],
)
def test_the_same_text_however_it_was_saved(write, name, content):
    assert plain(write(name, content)).rows == [(ONE,), (TWO,)]


def test_two_columns_of_text_need_a_choice(write):
    path = write("a.tsv", f"Yes, the well is full.\t{ONE}\nIt has rained for days.\t{TWO}\n")
    with pytest.raises(UserError, match="`column:`"):
        plain(path)
    assert plain(path, column=2).rows == [(ONE,), (TWO,)]
    assert plain(path, column=ONE).rows == [(TWO,)]


def test_prose_is_no_table(write):
    assert plain(write("a.csv", f"{ONE}\n{ONE}\n")).rows == [(ONE,), (ONE,)]
    assert plain(write("a.txt", "a b\nc\td\ne f\n")).rows == [("a b",), ("c d",), ("e f",)]
