"""Finding and reading a published data set's text files."""

import http.client
import logging
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from tfpivot.corpus.lines import read_lines
from tfpivot.errors import UserError
from tfpivot.files import replacing

log = logging.getLogger(__name__)


def lines(path: Path) -> Iterator[str]:
    return (line for _, line in read_lines(path, "utf-8"))


def find_aligned(source: Path, prefix: str, first: str, second: str) -> tuple[Path, Path]:
    """`PREFIX.a-b.a` and `PREFIX.a-b.b` anywhere under `source`, published in either order."""
    for pair in (f"{first}-{second}", f"{second}-{first}"):
        if found := sorted(source.rglob(f"{prefix}.{pair}.{first}")):
            return found[0], found[0].with_suffix(f".{second}")
    raise UserError(
        f"{source}: holds no {prefix}.{first}-{second}.{first} or "
        f"{prefix}.{second}-{first}.{first}. Unpack the {first}-{second} archive there."
    )


def download(url: str, path: Path) -> Path:
    if not path.is_file():
        log.info("Downloading %s", url)
        try:
            with urllib.request.urlopen(url, timeout=60) as response:
                content = response.read()
        except (OSError, http.client.HTTPException) as error:
            raise UserError(
                f"Cannot download {url} ({error}). Try again, save that file as {path}, or name "
                "a copy of the data set as the source."
            ) from error
        with replacing(path) as file:
            file.write(content)
    return path
