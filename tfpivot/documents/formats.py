"""Which module reads which file. Each is imported only when it is needed."""

import importlib
from pathlib import PurePath

from tfpivot.documents.document import Document
from tfpivot.documents.limits import MAX_BYTES, MAX_SEGMENTS
from tfpivot.errors import UserError

_PROSE = {
    ".txt": "plain_text",
}
_TABLES: dict[str, str] = {}
EXTENSIONS = (*_PROSE, *_TABLES)


def read(name: str, content: bytes, column: str | None = None, into: str | None = None) -> Document:
    extension = PurePath(name).suffix.lower()
    if extension not in EXTENSIONS:
        raise UserError(
            f"{name}: the name must end in one of {' '.join(EXTENSIONS)}. Save the file in one of "
            "these formats or, if it is plain text, name it .txt."
        )
    if len(content) > MAX_BYTES:
        raise UserError(f"{name}: the file is over {MAX_BYTES // 10**6} MB. Split it.")
    if extension in _TABLES:
        module = importlib.import_module(f"{__package__}.{_TABLES[extension]}")
        document = module.read(name, content, column, into)
    elif column or into:
        raise UserError(f"{name}: only a table ({' '.join(_TABLES)}) has columns. Name none.")
    else:
        document = importlib.import_module(f"{__package__}.{_PROSE[extension]}").read(name, content)
    if len(document.segments) > MAX_SEGMENTS:
        raise UserError(f"{name}: the file has over {MAX_SEGMENTS:,} segments. Split it.")
    return document
