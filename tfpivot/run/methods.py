"""Which class trains a config."""

from tfpivot.config import Config
from tfpivot.papers.image_pivot import ImagePivot
from tfpivot.papers.supervised import Supervised
from tfpivot.papers.triangle import Triangle
from tfpivot.recipe.recipe import Recipe
from tfpivot.training.method import Method

PAPERS: dict[str | None, type[Method]] = {
    "image_pivot": ImagePivot,
    "supervised": Supervised,
    "triangle": Triangle,
}


def method_of(config: Config) -> type[Method]:
    return Recipe if config.uses_recipe else PAPERS[config.method]
