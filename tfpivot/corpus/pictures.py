"""Finding the picture that a caption names."""

from collections.abc import Iterable
from posixpath import basename, splitext

from tfpivot.corpus.contents import Caption
from tfpivot.text.cleaning import normalise

_EXTENSIONS = {".jpg", ".jpeg", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff"}

Pictures = dict[str, str | None]  # for each name that a caption gives, the picture's own name


class PictureIndex:
    """Matches a name exactly, or else more and more loosely while one picture alone fits."""

    def __init__(self, names: Iterable[str]) -> None:
        self._tables: list[dict[str, str | None]] = [{} for _ in _spellings("")]
        for name in names:
            for table, spelling in zip(self._tables, _spellings(name), strict=True):
                table[spelling] = name if table.get(spelling, name) == name else None

    def find(self, written: str) -> str | None:
        for table, spelling in zip(self._tables, _spellings(written), strict=True):
            if spelling in table:
                name = table[spelling]
                return name if name and _folders_agree(name, written) else None
        return None


def as_caption(row: tuple[str, ...], pictures: Pictures) -> Caption:
    return Caption(pictures.get(row[0]) if len(row) == 2 else None, row[-1])


def looks_like_picture(name: str) -> bool:
    return splitext(name.strip().lower())[1] in _EXTENSIONS


def _spellings(name: str) -> tuple[str, ...]:
    path = _as_posix(name)
    folded = path.casefold()
    stem, extension = splitext(folded)
    bare = stem if extension in _EXTENSIONS else folded
    return path, folded, bare, basename(path), basename(folded), basename(bare)


def _as_posix(name: str) -> str:
    return normalise(name).replace("\\", "/").removeprefix("./")


def _folders_agree(first: str, second: str) -> bool:
    """`cats/1.jpg` may be `1.jpg` or `photos/cats/1.jpg`, but it is not `dogs/1.jpg`."""
    folders = (_as_posix(name).casefold().split("/")[-2::-1] for name in (first, second))
    return all(a == b for a, b in zip(*folders, strict=False))
