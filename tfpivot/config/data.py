"""The `data` section of a config: which files to read, and how."""

import io
import re
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveInt,
    ValidationInfo,
    model_validator,
)

from tfpivot.config.section import Section

TwoFileFormat = Literal["lines", "iwslt", "subtitles", "android"]
ParallelFormat = Literal["tsv", "csv", "xlsx", "jsonl", "tmx", "xliff", "po", "tbx", TwoFileFormat]
CaptionFormat = Literal["tsv", "csv", "xlsx", "jsonl", "coco", "iapr"]


def language_code(value: object) -> str:
    """`pt_BR` as `pt-br`: one spelling, safe in a signature's name and in a file's."""
    if value is False:  # YAML 1.1 reads a bare `no`, Norwegian, as a boolean
        return "no"
    code = value.strip().lower().replace("_", "-") if isinstance(value, str) else ""
    if len(code) > 35 or not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", code):
        raise ValueError(f"{value!r} is not a language code; write one such as de, kab or pt-BR")
    return code


def _written_path(value: object) -> object:
    if isinstance(value, str) and (not value.strip() or "\0" in value):
        raise ValueError("give the name of a file or folder")
    return str(value) if type(value) is int else value  # a folder named 2024


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    return absolute_path(path, info.context["folder"]) if info.context else path


def absolute_path(path: Path, folder: Path) -> Path:
    return folder / (path.expanduser() if path.parts[:1] == ("~",) else path)


def _column(value: object) -> object:
    if not (isinstance(value, str) or (type(value) is int and value > 0)):
        raise ValueError("a column is a name, or a number from 1")
    return value


def _text_encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding=name)
    except LookupError:
        raise ValueError(f"{name!r} is not an encoding; try utf-8, utf-16 or cp1252") from None
    return name


Language = Annotated[str, BeforeValidator(language_code)]
DataPath = Annotated[Path, BeforeValidator(_written_path), AfterValidator(_beside_config)]
Column = Annotated[int | str, BeforeValidator(_column)]


class Source(Section):
    encoding: Annotated[str, AfterValidator(_text_encoding)] | None = None
    """How the bytes become text, such as `cp1252` or `utf-16`. Unset, it is what an XML or PO
    file declares, and otherwise UTF-8."""


class TableSource(Source):
    columns: tuple[Column, Column] | None = None
    """The two columns to read, by header name, JSON key or number from 1: one per language in the
    order of `languages`, or the picture and then the caption. Needed only where the file leaves
    a doubt."""
    header: bool | None = None
    """Whether the table has a header row. Unset, a row that names the columns is the header."""
    delimiter: Annotated[str, Field(pattern=r'^[^"\r\n]$')] | None = None
    """What separates the cells of a CSV file. Unset, it is the comma, semicolon, tab or bar that
    gives an even table."""
    sheet: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    """The sheet of a workbook, by name. Needed only where several could be meant."""

    @model_validator(mode="after")
    def _has_two_columns(self) -> Self:
        if self.columns and self.columns[0] == self.columns[1]:
            raise ValueError("`columns` must name two different columns")
        return self


class TextSource(Source):
    language: Language
    """The language of the text."""
    path: DataPath
    """A file with a sentence or a paragraph on each line, a TSV or CSV table, or subtitles."""
    column: Column | None = None
    """A table's column of text, by header name or number from 1. Needed only where the file
    leaves a doubt."""


class CaptionSource(TableSource):
    language: Language
    """The language of the captions."""
    path: DataPath
    """A file of picture names and captions, a folder with a `metadata.jsonl` or `metadata.csv`,
    or an IAPR TC-12 annotations folder."""
    format: CaptionFormat | None = None
    """Unset, it follows from the file's extension. Flickr token files are `tsv`."""


class ParallelSource(TableSource):
    languages: tuple[Language, Language]
    """The two languages, in the order of the columns or of `paths`."""
    path: DataPath | None = None
    """One file that holds both languages."""
    paths: tuple[DataPath, DataPath] | None = None
    """Two aligned files, one per language, instead of `path`."""
    format: ParallelFormat | None = None
    """Unset, it follows from the file's name. The last four go with `paths`."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.languages[0] == self.languages[1]:
            raise ValueError("`languages` must name two different languages")
        if (self.path is None) == (self.paths is None):
            raise ValueError("give either `path` (one file) or `paths` (two aligned files)")
        if self.format and (self.format in get_args(TwoFileFormat)) != bool(self.paths):
            needed = "path" if self.paths else "paths"
            raise ValueError(f"`format: {self.format}` goes with `{needed}`")
        if self.paths and self.paths[0] == self.paths[1]:
            raise ValueError("`paths` names the same file twice; give one file per language")
        return self

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.path,) if self.path else self.paths or ()


class DataConfig(Section):
    captions: list[CaptionSource] = []
    """Captioned pictures, each entry in one language."""
    dev_captions: list[CaptionSource] = []
    """Captions for validation. A language without any has some of its captions held out."""
    images: DataPath | None = None
    """A folder of photos, or a features `.npz`. `grounded` can run without."""
    backbone: str = "hf://facebook/dinov2-small"
    """The keras-hub preset that turns a folder of photos into vectors, or the built-in `pixels`."""
    monolingual: list[TextSource] = []
    """Plain text, each entry in one language."""
    parallel: list[ParallelSource] = []
    """Translated sentence pairs to train on."""
    dev: list[ParallelSource] = []
    """Pairs for validation. Without any, some of `parallel` are held out."""
    test: list[ParallelSource] = []
    """Pairs for the final scores. Their sentences are removed from the training data."""
    dictionary: list[ParallelSource] = []
    """Word pairs that you know, as evidence for training."""
    memory: list[ParallelSource] = []
    """Approved translations. They go into the export, where an exact match is the answer and the
    last entry wins. They are also trained on, and never held out."""
    glossary: list[ParallelSource] = []
    """Terms that a translation must use: a table or a TBX file. They go into the export."""
    max_words: PositiveInt = 200
    """A sentence with more words, or with over ten times as many characters, is dropped and
    counted. Test sentences never are."""
