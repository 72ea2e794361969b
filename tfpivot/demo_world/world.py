"""The world's files: pictures, two caption sets that share none of them, and a test set."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfpivot.corpus.contents import Pair
from tfpivot.data.backbones import PIXELS
from tfpivot.demo_world.drawing import draw_scene
from tfpivot.demo_world.scenes import Scene, deal_scenes, in_english, in_invented
from tfpivot.files import write_text

MAX_SCENES = 12_000  # dealing slows down as the possible descriptions run out


@dataclass
class World:
    data: dict[str, Any]  # a config's `data` section, with absolute paths
    test_pairs: list[Pair]  # (invented, English)


def draw_world(
    folder: Path,
    *,
    seed: int = 1,
    pictures_per_language: int = 1200,
    test_sentences: int = 200,
    shuffle_pictures: bool = False,
) -> World:
    """Write the world under `folder`. The same arguments give the same files.

    With `shuffle_pictures` the text stays the same, but each caption names a random picture.
    """
    if 2 * pictures_per_language + test_sentences > MAX_SCENES:
        raise ValueError(f"The world has room for {MAX_SCENES:,} scenes in all.")
    folder = folder.resolve()
    pictures = folder / "pictures"
    pictures.mkdir(parents=True, exist_ok=True)
    rng = random.Random(seed)
    taken: set[Scene] = set()

    captions = []
    for language, describe in (("xx", in_invented), ("en", in_english)):
        scenes = deal_scenes(pictures_per_language, taken, rng)
        taken.update(scenes)
        names = [f"{language}-{index:04}.png" for index in range(len(scenes))]
        for name, scene in zip(names, scenes, strict=True):
            draw_scene(scene, rng).save(pictures / name, compress_level=1)
        if shuffle_pictures:
            random.Random(f"{seed} {language}").shuffle(names)
        path = _write_tsv(
            folder / f"{language}.tsv", zip(names, map(describe, scenes), strict=True)
        )
        captions.append({"language": language, "path": path})

    held_out = deal_scenes(test_sentences, taken, rng)
    pairs = [(in_invented(scene), in_english(scene)) for scene in held_out]
    test = {"languages": ["xx", "en"], "path": _write_tsv(folder / "test.xx-en.tsv", pairs)}
    data = {"captions": captions, "images": str(pictures), "backbone": PIXELS, "test": [test]}
    return World(data, pairs)


def _write_tsv(path: Path, rows: Iterable[tuple[str, str]]) -> str:
    write_text(path, "".join(f"{left}\t{right}\n" for left, right in rows))
    return str(path)
