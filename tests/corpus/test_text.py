import gzip
import os
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.corpus.reading import pairs
from tfpivot.corpus.lines import MAX_LINE_CHARACTERS, read_lines
from tfpivot.errors import UserError
from tfpivot.text.cleaning import normalise


@pytest.mark.parametrize(
    ("raw", "clean"),
    [
        ("\ufeff Tu\u0308r\u00a0\u202f! ", "Tür !"),
        ("a\rb\u2028c\x85d\te", "a b c d e"),
        ("a\x00\x9cb \x07 c", "ab c"),
        ("u\x01\u0308", "ü"),
        ("می\u200cروم क्\u200dष", "می\u200cروم क्\u200dष"),
        ("½ ﬁ", "½ ﬁ"),
    ],
)
def test_normalise(raw, clean):
    assert normalise(raw) == clean


@given(st.text(st.characters() | st.sampled_from("\u0308\u2000\x1f\x85\ufeff e")))
def test_normal_text_is_stable_and_the_same_from_nfd(text):
    clean = normalise(text)
    assert normalise(clean) == clean == normalise(unicodedata.normalize("NFD", text))
    assert len(clean.splitlines()) <= 1


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\n\0")), min_size=1))
def test_only_a_line_feed_ends_a_line(tmp_path_factory, lines):
    path = tmp_path_factory.mktemp("lines") / "a.txt"
    path.write_bytes("".join(line + "\n" for line in lines).encode())
    read = [normalise(line) for _, line in read_lines(path, None)]
    assert read == [normalise(line) for line in lines]


def test_bad_bytes_are_refused_on_their_own_line_until_the_encoding_is_set(write):
    path = write("a.tsv", ("one\teins\n" * 5000 + "door\tTür\n").encode("cp1252"))
    with pytest.raises(UserError, match=r"a\.tsv, line 5001: .*`encoding:`"):
        pairs(path)
    assert pairs(path, encoding="cp1252").rows[-1] == ("door", "Tür")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_utf16_is_never_guessed(write, encoding):
    path = write("a.tsv", "yes\tда\r\nno\tнет\r\n".encode(encoding))
    with pytest.raises(UserError, match="line 1: .*`encoding:`"):
        pairs(path)
    assert pairs(path, encoding=encoding).rows == [("yes", "да"), ("no", "нет")]


@pytest.mark.parametrize("name", ["a.tsv.gz", "a.csv.gz", "a.tmx.gz"])
def test_a_truncated_gzip_file_is_refused(write, name):
    units = "".join(f"<tu>{n}\t{n * n}</tu>\n" for n in range(9000))
    packed = gzip.compress(f"<tmx>\n{units}</tmx>".encode())
    with pytest.raises(UserError, match="not a whole gzip file"):
        pairs(write(name, packed[: len(packed) // 2]))


def test_an_endless_line_is_refused(write):
    with pytest.raises(UserError, match="line 2: the line is longer"):
        pairs(write("a.tsv", "a\tb\n" + "x" * 2 * MAX_LINE_CHARACTERS))
    with pytest.raises(UserError, match="line 1: a segment is over 10 MB"):
        pairs(write("a.tmx", "<tmx><tu>" + "x" * 11_000_000))


def test_a_file_of_carriage_returns_is_not_read_as_one_sentence(write):
    with pytest.raises(UserError, match="carriage returns"):
        pairs(write("a.en", "a\rb\rc\r"), write("a.de", "d\re\rf\r"))


def test_a_pipe_is_refused_rather_than_read_in_part(tmp_path):
    os.mkfifo(tmp_path / "a.tsv")
    with pytest.raises(UserError, match="a pipe can be read only once"):
        pairs(tmp_path / "a.tsv")
