import io
import math
import subprocess
import sys
import tracemalloc
from itertools import chain, pairwise, repeat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.deploy.stand_in import DIRECTIONS, TOO_MANY_TOKENS
from tfpivot import cli
from tfpivot.deploy.lines import translate_lines
from tfpivot.deploy.refusals import refusal_in
from tfpivot.deploy.translator import Translation, choose_direction, open_translator
from tfpivot.errors import UserError
from tfpivot.text import limits

DE_EN = ("de", "en")


@pytest.fixture(scope="module")
def translator(stand_in_run):
    with open_translator(stand_in_run) as translator:
        yield translator


def stream(translator, chunks):
    output = io.BytesIO()
    refused = translate_lines(
        chunks, output, lambda texts: [[t] for t in translator.translate(texts, DE_EN)], False
    )
    return output.getvalue(), refused


def test_more_than_one_request_may_hold_is_answered_in_order(translator):
    texts = [f"t{n}" for n in range(3 * limits.MAX_BATCH_TEXTS, 0, -1)]
    texts[5:5] = ["x" * limits.MAX_TEXT_BYTES] * 120
    assert [t.text for t in translator.translate(texts, DE_EN)] == [t.upper() for t in texts]
    assert translator.translate([], DE_EN) == []


def test_a_refused_text_fails_alone(translator):
    texts = ["a\0", TOO_MANY_TOKENS, "\ud800", "b", "ü" * limits.MAX_TEXT_BYTES]
    first, tokens, surrogate, second, long = translator.translate(texts, DE_EN)
    assert (first, second) == (Translation("A\0", -2), Translation("B", -1))
    assert tokens == ("", -math.inf, "a sentence's tokens are too many")
    assert "UTF-8" in surrogate.refusal
    assert "20,000 bytes" in long.refusal


def test_a_reason_in_several_pieces_is_read_whole():
    message = "assertion failed: [tfpivot: too many texts:] [2000]\n\t [[{{node Assert}}]]"
    assert str(refusal_in(message)) == "too many texts: 2000"
    assert refusal_in("indices[0] = 9 is not in [0, 5)") is None


def test_alternatives_leave_out_unfilled_places(translator):
    found, (refused,) = translator.alternatives(["a", TOO_MANY_TOKENS], DE_EN, 5)
    assert found == [("A", -1, None), ("A!", -2, None), ("A!!", -3, None)]
    assert refused.refusal


def test_directions(translator):
    assert choose_direction(DIRECTIONS, None, "de") == ("en", "de")
    assert choose_direction([DE_EN], None, None) == DE_EN
    with pytest.raises(UserError, match="several directions"):
        choose_direction(DIRECTIONS, None, None)
    with pytest.raises(UserError, match="from fr to en.*--from de --to en; --from en --to de"):
        translator.translate(["a"], ("fr", "en"))


@given(
    lines=st.lists(st.text("ab \r\x85\u2028ü").map(str.encode) | st.binary()),
    cuts=st.lists(st.integers(0, 60)),
)
def test_one_line_out_per_line_in_however_the_bytes_arrive(translator, lines, cuts):
    data = b"".join(line + b"\n" for line in lines)
    chunks = [data[a:b] for a, b in pairwise([0, *sorted(cuts), None])]
    output, refused = stream(translator, chunks)
    assert (output, refused) == stream(translator, [data])
    assert len(output.decode().splitlines()) == output.count(b"\n") == data.count(b"\n")


def test_a_byte_order_mark_crlf_and_a_missing_last_newline_change_nothing(translator):
    longest = b"a" * limits.MAX_TEXT_BYTES
    chunks = [b"\xef\xbb", b"\xbf" + longest + b"\r", b"\n\r\nb"]
    assert stream(translator, chunks) == (longest.upper() + b"\n\nB\n", 0)


def test_a_100_mb_line_is_refused_in_little_memory(translator):
    chunks = chain([b"a\n"], repeat("ü".encode() * 50_000, 1000), [b"\nb\n"])
    tracemalloc.start()
    try:
        result = stream(translator, chunks)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert result == (b"A\n\nB\n", 1)
    assert peak < 5_000_000


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--scores"], "-3.0000\tA B\n0.0000\t\n"),
        (["--n-best", "2"], "-3.0000\tA B\t-4.0000\tA B!\n0.0000\t\t-1.0000\t!\n"),
    ],
)
def test_scores_and_n_best(stand_in_run, tmp_path, monkeypatch, capsys, flags, expected):
    (tmp_path / "in").write_text("a\tb\n\n")
    monkeypatch.setattr(cli, "show_progress", lambda: None)
    with (tmp_path / "in").open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        cli.main(["translate", str(stand_in_run), "--from", "de", *flags])
    assert capsys.readouterr().out == expected


def test_the_command_answers_a_trickle_and_names_refused_lines(stand_in_run):
    command = [sys.executable, "-m", "tfpivot.translate", str(stand_in_run), "--to", "en"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, bufsize=0, **pipes) as process:
        for line, answer in [(b"a\n", b"A\n"), (b"\xff\n", b"\n"), (b"b\n", b"B\n")]:
            process.stdin.write(line)
            assert process.stdout.readline() == answer
        output, errors = process.communicate(TOO_MANY_TOKENS.encode())
    assert (output, process.returncode) == (b"\n", 2)
    assert errors.decode().splitlines() == [
        "standard input, line 2: the text is not valid UTF-8; convert it",
        "standard input, line 4: a sentence's tokens are too many",
        "error: Lines refused and left empty: 2. Each is named above.",
    ]


@pytest.mark.parametrize(
    "arguments",
    [["translate", ".", "--from", "fr"], ["translate", ".", "--n-best=99"], ["serve", "x"]],
)
def test_mistakes_are_answered_without_tensorflow(stand_in_run, arguments):
    script = "import sys; sys.modules['tensorflow'] = None; from tfpivot import cli; cli.main()"
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], cwd=stand_in_run, capture_output=True
    )
    assert (done.returncode, done.stderr[:7]) == (2, b"error: ")
