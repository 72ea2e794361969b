"""What data each method needs, and what it leaves unused."""

from tfpivot.config import Config
from tfpivot.corpus.contents import Corpus
from tfpivot.corpus.triangle import Corners
from tfpivot.errors import UserError

_UNUSED = {
    "supervised": ("captions", "dev_captions", "images", "monolingual", "dictionary"),
    "triangle": ("dev_captions", "images", "dictionary"),
    "image_pivot": ("parallel", "dictionary"),
    "grounded": (),
}


def unused_data_notes(config: Config) -> list[str]:
    notes = [
        f"method {config.method} does not train on `data.{key}`"
        for key in _UNUSED[config.method]
        if getattr(config.data, key)
    ]
    wanted = [set(direction) for direction in config.directions]
    notes += [
        f"`data.test` has {'-'.join(source.languages)} pairs, but `directions` does not"
        for source in config.data.test
        if set(source.languages) not in wanted
    ]
    if config.method == "grounded" and not config.data.images:
        notes.append("there is no `data.images`, so no word is grounded in pictures")
    return notes


def require_data(config: Config, corpus: Corpus) -> None:
    if config.method == "image_pivot" and not config.data.images:
        raise UserError(
            "method image_pivot needs pictures. Set `data.images` to a folder of photos or a "
            "features .npz."
        )
    for source, target in config.directions:
        lack = _lack(config.method, corpus, source, target) or _lack(
            config.method, corpus, target, source
        )
        if lack:
            known = {*corpus.captions, *corpus.monolingual}.union(*corpus.parallel.by_languages)
            raise UserError(
                f"direction [{source}, {target}]: method {config.method} needs {lack}, and there "
                "are none to train on (dev and test sentences do not count). Add them, or correct "
                f"`directions`. The training data has: {', '.join(sorted(known)) or 'nothing'}."
            )
    if config.method == "triangle":
        _require_triangle(config, corpus)


def _require_triangle(config: Config, corpus: Corpus) -> None:
    corners, recipe = Corners.of(corpus), config.triangle.recipe
    if recipe == "shared":
        return
    for direction in [*config.directions, *corners.rare]:
        if direction not in corners.rare or not corpus.parallel.pairs(direction):
            raise UserError(
                f"triangle.recipe {recipe} needs both small corpora, and translates only to and "
                f"from {corners.z}; for {'-'.join(direction)} use the default recipe, shared"
            )


def _lack(method: str, corpus: Corpus, language: str, other: str) -> str | None:
    paired = [pair for pair, rows in corpus.parallel.by_languages.items() if rows]
    has_pairs = any(language in pair for pair in paired)
    if method == "supervised" and {language, other} not in map(set, paired):
        return f"{language}-{other} pairs in `data.parallel`"
    if method == "triangle" and not has_pairs:
        return f"pairs with {language} in `data.parallel`"
    if method == "image_pivot" and not any(c.image for c in corpus.captions.get(language, [])):
        return f"{language} captions in `data.captions` whose pictures are in `data.images`"
    if method == "grounded" and not (has_pairs or corpus.unpaired_text(language)):
        return f"{language} sentences in `data.captions` or `data.monolingual`"
    return None
