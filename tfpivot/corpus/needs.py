"""What data each method needs, and what settings and data it leaves unused. The recipe's plan
accounts for its own data."""

from tfpivot.config import Config
from tfpivot.corpus.contents import Corpus
from tfpivot.corpus.triangle import Corners
from tfpivot.errors import UserError

_UNUSED_BY_PAPERS = {
    "supervised": ("captions", "dev_captions", "images", "monolingual", "dictionary"),
    "triangle": ("dev_captions", "images", "dictionary"),
    "image_pivot": ("parallel", "dictionary"),
}


def unused_data_notes(config: Config) -> list[str]:
    notes = [
        f"method {config.method} does not train on `data.{key}`"
        for key in (() if config.uses_recipe else _UNUSED_BY_PAPERS[str(config.method)])
        if getattr(config.data, key)
    ]
    wanted = [set(direction) for direction in config.directions]
    notes += [
        f"`data.test` has {'-'.join(source.languages)} pairs, but `directions` does not"
        for source in config.data.test
        if set(source.languages) not in wanted
    ]
    if config.uses_pictures and config.data.captions and not config.data.images:
        notes.append("there is no `data.images`, so no word is grounded in pictures")
    return notes + _settings_of_other_methods(config)


def _settings_of_other_methods(config: Config) -> list[str]:
    owners = {
        "recipe": "the recipe, which runs when `method` is left out",
        "image_pivot": "`method: image_pivot`",
        "triangle": "`method: triangle` with one of the paper's recipes",
    }
    owners.pop("recipe" if config.uses_recipe else str(config.method), None)
    return [
        f"`{name}.{key}` has no effect: it is a setting of {owner}"
        for name, owner in owners.items()
        for key in getattr(config, name).model_dump(exclude_defaults=True)
        if f"{name}.{key}" in config.given
    ]


def require_data(config: Config, corpus: Corpus) -> None:
    if config.method == "image_pivot" and not config.data.images:
        raise UserError(
            "method image_pivot needs pictures. Set `data.images` to a folder of photos or a "
            "features .npz."
        )
    for source, target in config.directions:
        if lack := _lack(config, corpus, source, target) or _lack(config, corpus, target, source):
            who = f"method {config.method}" if config.method else "training"
            raise UserError(
                f"direction [{source}, {target}]: {who} needs {lack}, and there are none to train "
                "on (dev and test sentences do not count). Add them, or correct `directions`. "
                f"The training data has: {', '.join(corpus.languages()) or 'nothing'}."
            )
    if config.method == "triangle" and not config.uses_recipe:
        _require_triangle(config, corpus)


def _require_triangle(config: Config, corpus: Corpus) -> None:
    corners = Corners.of(corpus)
    for direction in [*config.directions, *corners.rare]:
        if direction not in corners.rare or not corpus.parallel.count(direction):
            raise UserError(
                f"triangle.recipe {config.triangle.recipe} needs both small corpora, and "
                f"translates only to and from {corners.z}; for {'-'.join(direction)} leave out "
                "`method` and `triangle`"
            )


def _lack(config: Config, corpus: Corpus, language: str, other: str) -> str | None:
    if config.method == "supervised" and not corpus.parallel.count((language, other)):
        return f"{language}-{other} pairs in `data.parallel`"
    pictured = any(caption.image for caption in corpus.captions.get(language, []))
    if config.method == "image_pivot" and not pictured:
        return f"{language} captions in `data.captions` whose pictures are in `data.images`"
    if language not in corpus.languages():
        return f"{language} sentences in `data.parallel`, `data.captions` or `data.monolingual`"
    return None
