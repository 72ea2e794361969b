"""A document of each format, made from given sentences. Every fifth has a word in bold."""

import csv
import html
import io
from collections.abc import Callable, Sequence

import docx
import openpyxl
from translate.storage.pypo import pofile

from tfpivot.corpus.contents import Direction

COLUMN, INTO = "Original", "Draft"
_BOLD_EVERY = 5


def sample_documents(sentences: Sequence[str], direction: Direction) -> dict[str, bytes]:
    """By file name. Each has one segment for each sentence."""
    escaped = [html.escape(sentence, quote=False) for sentence in sentences]
    in_html = _with_bold(escaped, "<b>{}</b>")
    rows = [[COLUMN, INTO], *([sentence, ""] for sentence in sentences)]
    texts = {
        "1.2.xlf": _xliff_1(_with_bold(escaped, '<g id="1">{}</g>'), direction),
        "2.0.xlf": _xliff_2(_with_bold(escaped, '<pc id="1">{}</pc>'), direction),
        "film.srt": _cues(_with_bold(sentences, "<b>{}</b>"), ","),
        "film.vtt": "WEBVTT\n\n" + _cues(in_html, "."),
        "page.md": "\n\n".join(_with_bold(sentences, "**{}**")),
        "page.html": "".join(f"<p>{sentence}</p>\n" for sentence in in_html),
        "story.txt": "\n\n".join(sentences),
        "table.csv": _csv(rows),
    }
    return {
        "messages.po": _po(_with_bold(sentences, "<b>{}</b>")),
        **{name: text.encode() for name, text in texts.items()},
        "letter.docx": _word(sentences),
        "table.xlsx": _workbook(rows),
    }


def _around_bold(number: int, sentence: str) -> tuple[str, str, str]:
    words = sentence.split(" ", 2)
    if number % _BOLD_EVERY or len(words) < 3:
        return sentence, "", ""
    return f"{words[0]} ", words[1], f" {words[2]}"


def _with_bold(sentences: Sequence[str], markup: str) -> list[str]:
    parts = (_around_bold(*numbered) for numbered in enumerate(sentences))
    return [before + (bold and markup.format(bold)) + after for before, bold, after in parts]


def _po(sentences: Sequence[str]) -> bytes:
    store = pofile()
    for number, sentence in enumerate(sentences):
        store.addsourceunit(sentence).setcontext(str(number))
    return bytes(store)


def _xliff_1(sources: Sequence[str], direction: Direction) -> str:
    units = (
        f'<trans-unit id="{n}"><source>{s}</source></trans-unit>' for n, s in enumerate(sources)
    )
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2"><file original="a" '
        f'datatype="plaintext" source-language="{direction[0]}"><body>{"".join(units)}</body>'
        "</file></xliff>"
    )


def _xliff_2(sources: Sequence[str], direction: Direction) -> str:
    unit = '<unit id="{}"><segment><source>{}</source></segment></unit>'
    units = "".join(unit.format(*numbered) for numbered in enumerate(sources))
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" '
        f'srcLang="{direction[0]}"><file id="a">{units}</file></xliff>'
    )


def _cues(texts: Sequence[str], decimal_mark: str) -> str:
    def time(second: int) -> str:
        return f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}{decimal_mark}000"

    return "".join(f"{n}\n{time(n)} --> {time(n + 1)}\n{t}\n\n" for n, t in enumerate(texts, 1))


def _csv(rows: Sequence[Sequence[str]]) -> str:
    file = io.StringIO()
    csv.writer(file).writerows(rows)
    return file.getvalue()


def _word(sentences: Sequence[str]) -> bytes:
    document = docx.Document()
    end = document.add_paragraph()  # add_paragraph takes longer the more there are
    for number, sentence in enumerate(sentences):
        before, bold, after = _around_bold(number, sentence)
        paragraph = end.insert_paragraph_before(before)
        if bold:
            paragraph.add_run(bold).bold = True
            paragraph.add_run(after)
    return _saved(document.save)


def _workbook(rows: Sequence[Sequence[str]]) -> bytes:
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return _saved(book.save)


def _saved(save: Callable[[io.BytesIO], None]) -> bytes:
    save(file := io.BytesIO())
    return file.getvalue()
