"""Translating a stream, one line out per line in, in constant memory."""

import codecs
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import BinaryIO

from tfpivot.deploy.refusals import Refusal, check_text
from tfpivot.deploy.translation import Translation
from tfpivot.text.limits import MAX_TEXT_BYTES

log = logging.getLogger(__name__)

# Enough of a line to see that it is too long, whatever marks are then taken off its ends.
_KEPT_BYTES = MAX_TEXT_BYTES + len(codecs.BOM_UTF8 + b"\r") + 1

Translate = Callable[[Sequence[str]], list[list[Translation]]]


def translate_lines(
    chunks: Iterable[bytes],
    output: BinaryIO,
    translate: Translate,
    with_scores: bool,
    with_flags: bool = False,
) -> int:
    """Answers the lines of each chunk before it reads the next. Returns how many were refused."""
    number = refused = 0
    for lines in _complete_lines(chunks):
        if number == 0:
            lines[0] = lines[0].removeprefix(codecs.BOM_UTF8)
        texts = [_decode(line.removesuffix(b"\r")) for line in lines]
        answers = iter(translate([text for text in texts if isinstance(text, str)]))
        for text in texts:
            number += 1
            translations = next(answers) if isinstance(text, str) else [text]
            if with_flags:
                output.write(f"{','.join(translations[0].flags)}\t".encode())
            if translations[0].refusal is None:
                output.write(_format(translations, with_scores).encode())
            else:
                refused += 1
                log.warning("standard input, line %d: %s", number, translations[0].refusal)
            output.write(b"\n")
        output.flush()
    return refused


def _complete_lines(chunks: Iterable[bytes]) -> Iterator[list[bytes]]:
    unfinished = b""
    for chunk in chunks:
        *lines, unfinished = (unfinished + chunk).split(b"\n")
        unfinished = unfinished[:_KEPT_BYTES]
        if lines:
            yield lines
    if unfinished:
        yield [unfinished]


def _decode(line: bytes) -> str | Translation:
    try:
        check_text(line)
    except Refusal as refusal:
        return Translation.refused(str(refusal))
    return line.decode()


def _format(translations: list[Translation], with_scores: bool) -> str:
    if not with_scores:
        return _on_one_line(translations[0].text)
    return "\t".join(
        f"{translation.score:z.4f}\t" + _on_one_line(translation.text).replace("\t", " ")
        for translation in translations
    )


def _on_one_line(text: str) -> str:
    """Whatever the next program takes for a line's end, its lines stay aligned."""
    return " ".join(text.splitlines())
