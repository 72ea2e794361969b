"""Shortcuts from a file or a `data` section to what is read from it."""

from tfpivot.config import Config
from tfpivot.config.data import CaptionSource, ParallelSource, TextSource
from tfpivot.corpus import readers
from tfpivot.corpus.inspection import SourceReport
from tfpivot.corpus.load import load_corpus
from tfpivot.corpus.parts import read_part
from tfpivot.corpus.sources import read_source


def pairs(*paths, languages=("en", "de"), **keys):
    files = {"path": paths[0]} if len(paths) == 1 else {"paths": paths}
    source = ParallelSource(languages=languages, **files, **keys)
    return read_part(SourceReport("parallel", paths, languages), readers.pair_rows(source), None)


def captions(path, language="en", **keys):
    source = CaptionSource(language=language, path=path, **keys)
    report = SourceReport("captions", (path,), (language,))
    return read_part(report, readers.caption_rows(source), None)


def plain(path, language="de", **keys):
    return read_source("monolingual", TextSource(language=language, path=path, **keys), None)


def load(method, directions=(("en", "de"),), seed=1, seen=None, **data):
    config = {"method": method, "directions": directions, "seed": seed, "data": data}
    return load_corpus(Config.model_validate(config), seen)


def numbered(count):
    return [(f"e{n}", f"d{n}") for n in range(count)]
