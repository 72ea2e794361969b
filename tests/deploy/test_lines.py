import io

from tfpivot.deploy.lines import translate_lines
from tfpivot.deploy.translator import Translation


def test_flags_start_each_line():
    flags = {"a": (), "b": ("unsure", "length")}
    output = io.BytesIO()
    refused = translate_lines(
        [b"a\nb\n\xff\n"],
        output,
        lambda texts: [[Translation(text, -1.0, flags=flags[text])] for text in texts],
        with_scores=True,
        with_flags=True,
    )
    assert output.getvalue() == b"\t-1.0000\ta\nunsure,length\t-1.0000\tb\nrefused\t\n"
    assert refused == 1
