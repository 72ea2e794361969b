"""Finding and reading a published data set's text files."""

from collections.abc import Iterator
from pathlib import Path

from tfpivot.corpus.lines import read_lines
from tfpivot.errors import UserError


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
