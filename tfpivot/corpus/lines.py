"""Files, plain or gzipped, as numbered lines."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from tfpivot.errors import UserError

MAX_LINE_CHARACTERS = 1_000_000

Lines = Iterator[tuple[int, str]]

# Decoding runs a block ahead of the lines, so bad bytes are marked and refused on their own line.
_BAD_BYTES = "\udcff"
codecs.register_error(
    "tfpivot.mark", lambda error: (_BAD_BYTES, cast(UnicodeDecodeError, error).end)
)


def extension(path: Path) -> str:
    """`.tsv` for `a.TSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield cast(BinaryIO, file)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise UserError(
            f"{path}: not a whole gzip file ({error}). Copy or download it again."
        ) from None
    except FileNotFoundError:
        raise UserError(f"{path}: no such file. Check the path.") from None
    except IsADirectoryError:
        raise UserError(f"{path}: this is a folder. Name a file in it.") from None


def read_lines(
    path: Path, encoding: str | None, limit: int = MAX_LINE_CHARACTERS, torn: bool = False
) -> Lines:
    """Each line with its number, without its ending. Only a line feed ends a line.

    With `torn`, a line may stop in the middle of a character.
    """
    encoding = encoding or "utf-8"
    with open_bytes(path) as file:
        text = io.TextIOWrapper(file, encoding, errors="tfpivot.mark", newline="\n")
        number = 1
        try:
            while line := text.readline(limit + 1):
                if torn:
                    line = line.replace(f"{_BAD_BYTES}\n", "\n").removesuffix(_BAD_BYTES)
                if _BAD_BYTES in line or (number == 1 and line.count("\0") > 1):
                    raise UnicodeError
                if len(line) > limit:
                    raise UserError(
                        f"{path}, line {number}: the line is longer than {limit:,} characters. "
                        "Put one sentence on each line."
                    )
                if number == 1:
                    line = line.removeprefix("\ufeff")
                    if line.count("\r") > 2 and not line.endswith("\n"):
                        raise UserError(
                            f"{path}, line 1: the lines end in carriage returns alone. Save the "
                            "file with Unix or Windows line endings."
                        )
                yield number, line.rstrip("\r\n")
                number += 1
        except UnicodeError:
            raise UserError(
                f"{path}, line {number}: this is not {encoding} text. Save the file as UTF-8, or "
                "set `encoding:` to what it is (Windows writes cp1252 or utf-16)."
            ) from None
