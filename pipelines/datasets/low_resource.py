"""Cherokee, Wixarika and Bambara, in the splits on which scores have been published.

Cherokee: Zhang, Frey and Bansal 2020, for research. Wixarika: Mager et al. 2018 and 2021,
CC BY-NC-SA 4.0. Bambara: Adelani et al. 2022, CC BY-NC 4.0.

`source` holds folders `en-chr`, `es-hch` and `fr-bam`, each with `{train,dev,test}.tsv` and any
`mono.LANGUAGE.txt`. Without it, the files are downloaded from GitHub.
"""

import json
from collections.abc import Callable
from pathlib import Path

from pipelines.datasets.reading import download, lines
from pipelines.datasets.writing import Data, write_rows
from tfpivot.corpus.contents import Direction, Pair
from tfpivot.errors import UserError

HOME = "https://raw.githubusercontent.com"
CHREN = "ZhangShiyue/ChrEn/fc13eff/data"
AMERICAS_NLP = "AmericasNLP/americasnlp2021/d3f519c"
HELSINKI = "Helsinki-NLP/americasnlp2021-st/ea22426"
MAFAND = "masakhane-io/lafand-mt/d441f8b"

SPLITS = {"parallel": "train", "dev": "dev", "test": "test"}
PLAIN_TEXT = {
    "chr": {"chr": f"{CHREN}/monolingual/chr", "en": f"{CHREN}/monolingual/en20000"},
    "hch": {"hch": f"{HELSINKI}/data/wixarika-spanish/mono/social.wix"},
    "bam": {},
}
PAIRS: dict[str, Direction] = {"chr": ("en", "chr"), "hch": ("es", "hch"), "bam": ("fr", "bam")}

Fetch = Callable[[str], Path]


def benchmark(source: Path | None, out: Path, language: str) -> Data:
    """The pairs and the plain text of Cherokee (chr), Wixarika (hch) or Bambara (bam)."""
    if language not in PAIRS:
        raise UserError(f"There is no benchmark for {language!r}. Name one of {', '.join(PAIRS)}.")
    languages = PAIRS[language]
    folder = (source or out).resolve() / "-".join(languages)
    if not source:
        _fetch(language, folder, out / "download")
    data: Data = {}
    for key, split in SPLITS.items():
        path = folder / f"{split}.tsv"
        if not path.is_file():
            raise UserError(f"{path}: no such file. Name the folder that holds {folder.name}.")
        data[key] = [{"languages": list(languages), "path": str(path)}]
    for code in languages:
        if (path := folder / f"mono.{code}.txt").is_file():
            data.setdefault("monolingual", []).append({"language": code, "path": str(path)})
    return data


def _fetch(language: str, folder: Path, cache: Path) -> None:
    def fetch(name: str) -> Path:
        return download(f"{HOME}/{name}", cache / name)

    read = {"chr": _cherokee, "hch": _wixarika, "bam": _bambara}[language]
    for split in SPLITS.values():
        write_rows(folder / f"{split}.tsv", read(fetch, split))
    for code, name in PLAIN_TEXT[language].items():
        write_rows(folder / f"mono.{code}.txt", ([line] for line in lines(fetch(name))))


def _cherokee(fetch: Fetch, split: str) -> list[Pair]:
    return _aligned(*(fetch(f"{CHREN}/parallel/{split}.{code}") for code in PAIRS["chr"]))


def _wixarika(fetch: Fetch, split: str) -> list[Pair]:
    folder = "test_data" if split == "test" else "data/wixarika-spanish"
    return _aligned(*(fetch(f"{AMERICAS_NLP}/{folder}/{split}.{code}") for code in PAIRS["hch"]))


def _bambara(fetch: Fetch, split: str) -> list[Pair]:
    path = fetch(f"{MAFAND}/data/json_files/fr-bam/{split}.json")
    rows = (json.loads(line)["translation"] for line in lines(path) if line)
    return [(row["fr"], row["bam"]) for row in rows]


def _aligned(first: Path, second: Path) -> list[Pair]:
    left, right = list(lines(first)), list(lines(second))
    if len(left) != len(right):
        raise UserError(
            f"{first} has {len(left):,} lines but {second} has {len(right):,}. "
            "Delete both and try again."
        )
    return list(zip(left, right, strict=True))
