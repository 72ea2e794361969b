"""The file that corrections are appended to: JSON Lines, which `data.memory` can name."""

import fcntl
import json
import os
from codecs import BOM_UTF8
from pathlib import Path

from tfpivot.corpus.contents import Direction
from tfpivot.errors import UserError


def check_corrections_file(path: Path) -> None:
    """Creates it if need be, so that a mistake shows before anyone has typed a correction."""
    try:
        with path.open("a+b") as file:
            file.seek(0)
            start = file.read(1024).removeprefix(BOM_UTF8).lstrip()
    except OSError as error:
        raise UserError(
            f"{path} cannot be written ({error.strerror}). Choose another file for --corrections."
        ) from None
    if start and not start.startswith(b"{"):
        raise UserError(
            f"{path} holds something else than corrections, which are JSON Lines. "
            "Choose a new file for --corrections, such as corrections.jsonl."
        )


def append_correction(path: Path, direction: Direction, source: str, target: str) -> None:
    """Returns once the correction is on disk. Threads and processes may share the file."""
    entry = dict(zip(direction, (source, target), strict=True))
    line = json.dumps(entry, ensure_ascii=False).encode() + b"\n"
    with path.open("a+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        # An editor or a crash may have left the last line open.
        if file.seek(0, os.SEEK_END) > 0:
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":
                line = b"\n" + line
        file.write(line)
        file.flush()
        os.fsync(file.fileno())
