"""JSON Lines, JSON arrays of records, and COCO caption files."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tfpivot.config.data import CaptionSource
from tfpivot.corpus import headers
from tfpivot.corpus.layout import TwoColumnSource
from tfpivot.corpus.lines import open_bytes, read_lines
from tfpivot.corpus.rows import Row, Rows, Skipped
from tfpivot.errors import UserError

MAX_DOCUMENT_LINE = 2**29  # a whole document is often one line

_ARRAY_OF_RECORDS = re.compile(rb"(\xef\xbb\xbf)?\s*\[\s*[\[{]")
# The first key with its value, or a first line that stops before them.
_OBJECT = re.compile(rb'(\xef\xbb\xbf)?\s*\{("[\w-]+": ?"|("[\w-]*("(: ?)?)?)?(\n\{"|\Z))')
_UNCLOSED_OBJECT = re.compile(r'\{("([^"\\]|\\.)*+"|[^"{}])*+("([^"\\]|\\.?)*+)?')
_CUT_SHORT = object()


def jsonl_rows(path: Path, source: TwoColumnSource, torn: bool = False) -> Rows:
    """With `torn`, the line that a killed writer left unfinished is counted, not refused."""
    if _opens_an_array(path):
        records = ((0, record) for record in _document(path, source, "one array of objects"))
    else:
        records = (
            (number, _line_record(path, line.removeprefix("\ufeff"), number, torn))
            for number, line in read_lines(path, source.encoding, torn=torn)
            if line.strip()
        )
    return _record_rows(path, source, records)


def opens_an_object(path: Path) -> bool:
    with open_bytes(path) as file:
        return bool(_OBJECT.match(file.read(1024)))


def _line_record(path: Path, line: str, number: int, torn: bool) -> Any:
    try:
        return _parse(path, line, number, "one object a line")
    except UserError:
        if torn and _UNCLOSED_OBJECT.fullmatch(line):
            return _CUT_SHORT
        raise


def _opens_an_array(path: Path) -> bool:
    """Whether the records are the items of one array, and not one on each line."""
    with open_bytes(path) as file:
        return bool(_ARRAY_OF_RECORDS.match(file.read(1024)))


def _record_rows(path: Path, source: TwoColumnSource, records: Iterator[tuple[int, Any]]) -> Rows:
    known: dict[tuple[str, ...], headers.Columns | None] = {}
    foreign: dict[tuple[str, ...], bool] = {}
    for number, nested in records:
        if nested is _CUT_SHORT:
            yield Skipped(number, "cut short")
            continue
        record = _flatten(nested)
        keys, values = tuple(record), list(record.values())
        if keys not in foreign:
            foreign[keys] = _in_other_languages(source, keys)
        if foreign[keys]:
            yield Skipped(number, "in another language")
            continue
        if keys not in known:
            known[keys] = _columns(path, source, keys)
        if not (columns := known[keys]):
            yield Skipped(number, "without both keys")
            continue
        first, second = (values[column] for column in columns)
        texts = [second]
        if isinstance(source, CaptionSource):
            column = headers.language_column(keys)
            if column is not None and not headers.is_in_language(
                str(values[column] or ""), source.language
            ):
                yield Skipped(number, "in another language")
                continue
            texts = second if second and isinstance(second, list) else texts
        for text in texts:
            yield _row(number, first, text)
    if known and not any(known.values()):
        raise UserError(
            f"{path}: cannot tell which two keys to read among "
            f"{list(next(iter(known)))[:10]}. Name them in `columns:`."
        )


def _in_other_languages(source: TwoColumnSource, keys: tuple[str, ...]) -> bool:
    if isinstance(source, CaptionSource) or source.columns:
        return False
    return headers.codes_another_pair(source.languages, keys)


def _columns(path: Path, source: TwoColumnSource, keys: tuple[str, ...]) -> headers.Columns | None:
    if source.columns:  # an array's keys are its numbers
        source = source.model_copy(update={"columns": tuple(map(str, source.columns))})
    elif keys == ("1", "2"):
        return 0, 1
    return headers.named_columns(path, source, keys)


def _flatten(value: Any) -> dict[str, Any]:
    """`{"translation": {"en": x}}` as `{"translation.en": x}`; an array by number from 1."""
    if isinstance(value, list):
        return {str(number): item for number, item in enumerate(value, 1)}
    flat = {}
    for key, item in value.items() if isinstance(value, dict) else ():
        if isinstance(item, dict):
            flat.update({f"{key}.{inner}": text for inner, text in item.items()})
        else:
            flat[key] = item
    return flat


def _row(line: int, *values: Any) -> Row | Skipped:
    if all(value is None or isinstance(value, str) for value in values):
        return Row(line, tuple(value or "" for value in values))
    return Skipped(line, "not text")


def coco_rows(path: Path, source: CaptionSource) -> Rows:
    if _opens_an_array(path):
        yield from jsonl_rows(path, source)
        return
    document = _document(path, source, "one COCO document, or set `format: jsonl`")
    try:
        names = {image["id"]: image["file_name"] for image in document.get("images", [])}
        for annotation in document["annotations"]:
            image = annotation["image_id"]
            # COCO's own files are named after their ids.
            yield _row(0, names.get(image, f"{image:0>12}.jpg"), annotation["caption"])
    except (KeyError, TypeError, AttributeError):
        raise UserError(
            f"{path}: not a COCO caption file, which has `images` (id, file_name) and "
            "`annotations` (image_id, caption). Name such a file, or set `format:`."
        ) from None


def _document(path: Path, source: TwoColumnSource, wanted: str) -> Any:
    text = "\n".join(line for _, line in read_lines(path, source.encoding, MAX_DOCUMENT_LINE))
    return _parse(path, text, 1, wanted)


def _parse(path: Path, text: str, line: int, wanted: str) -> Any:
    try:
        # Numbers stay as they were written.
        return json.loads(text, parse_int=str, parse_float=str, strict=False)
    except json.JSONDecodeError as error:
        problem, line = error.msg, line + error.lineno - 1
    except RecursionError:
        problem = "nested too deeply"
    raise UserError(f"{path}, line {line}: not valid JSON ({problem}). Write {wanted}.")
