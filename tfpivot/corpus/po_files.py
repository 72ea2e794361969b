"""gettext PO files."""

import gettext
import re
from collections.abc import Callable
from pathlib import Path

from translate.storage.pypo import pofile

from tfpivot.config.data import ParallelSource
from tfpivot.corpus.languages import is_reversed, wrong_languages
from tfpivot.corpus.lines import open_bytes, read_lines
from tfpivot.corpus.rows import Row, Rows, Skipped
from tfpivot.errors import UserError

_CHARSET = r"(Content-Type:[^\n]*charset=)([-\w]+)"
_HEADER_BYTES = 2**16
_SEVERAL = 5  # the count whose form translates `msgid_plural`


def po_rows(path: Path, source: ParallelSource) -> Rows:
    try:
        lines = read_lines(path, source.encoding or _declared_encoding(path))
        text = "".join(line.replace("\r", " ") + "\n" for _, line in lines)
        store = pofile.parsestring(re.sub(_CHARSET, r"\1UTF-8", text, count=1).encode())
    except (ValueError, LookupError) as error:
        raise UserError(
            f"{path}: not a valid PO file ({str(error)[:200]}). `msgfmt --check` finds the fault."
        ) from None
    target = store.parseheader().get("Language", "").replace("@", "-")
    reverse = is_reversed(source.languages, "", target)
    if reverse is None:
        raise wrong_languages(path, source.languages, [f"translations into {target}"])
    form_for = _plural_rule(store.getheaderplural()[1])
    for unit in store.units:
        line = unit.line_number or 0
        if unit.isobsolete():
            yield Skipped(line, "obsolete")
        elif unit.isheader() or not unit.source:
            continue
        elif unit.isfuzzy():
            yield Skipped(line, "fuzzy")
        else:
            pairs = [(str(unit.source), str(unit.target))]
            if unit.hasplural():
                forms = dict(enumerate(map(str, unit.target.strings)))
                pairs = [
                    (str(message), forms.get(form_for(count), ""))
                    for message, count in zip(unit.source.strings, (1, _SEVERAL), strict=False)
                ]
            yield from (Row(line, pair[::-1] if reverse else pair) for pair in pairs)


def _declared_encoding(path: Path) -> str | None:
    with open_bytes(path) as file:
        declared = re.search(_CHARSET.encode(), file.read(_HEADER_BYTES))
    return declared[2].decode() if declared and declared[2] != b"CHARSET" else None


def _plural_rule(expression: str | None) -> Callable[[int], int]:
    try:
        rule = gettext.c2py(expression or "")
        rule(1), rule(_SEVERAL)
    except (ValueError, ArithmeticError):  # gettext's own default, for a header left unfilled
        return lambda count: int(count != 1)
    return rule
