"""Captions that people wrote in each language on their own, about different photos.

`source` holds a folder `LANGUAGE-en` with `LANGUAGE.tsv` and `en.tsv` (photo, caption), and
`dev.tsv` and `test.tsv` (LANGUAGE, English).
"""

from pathlib import Path

from pipelines.datasets.reading import lines
from pipelines.datasets.sampling import cut, shuffled
from pipelines.datasets.writing import Data, Entry, captions_entry
from tfpivot.errors import UserError


def captions(
    source: Path,
    out: Path,
    language: str,
    images: Path | None,
    *,
    photos: int | None = None,
    seed: int = 1,
) -> Data:
    """Independent captions, and test pairs. No translated sentence is used for training."""

    def entry(code: str) -> Entry:
        path = file_of(source, language, code)
        if photos is None:
            return {"language": code, "path": str(path)}
        rows = [line.split("\t", 1) for line in lines(path) if line]
        names = shuffled(sorted({row[0] for row in rows}), seed, f"{code} photos")
        chosen = set(cut(names, [photos], f"photos with a caption in {code}")[0])
        return captions_entry(out, "train", code, (row for row in rows if row[0] in chosen))

    data: Data = {"captions": [entry(language), entry("en")]}
    if images:
        data["images"] = str(images.resolve())
    data["test"] = [{"languages": [language, "en"], "path": str(file_of(source, language, "test"))}]
    return data


def file_of(source: Path, language: str, name: str) -> Path:
    path = source / f"{language}-en" / f"{name}.tsv"
    if not path.is_file():
        raise UserError(f"{path}: no such file. Name the folder that holds {path.parent.name}.")
    return path.resolve()
