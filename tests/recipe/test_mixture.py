import numpy as np
import pytest

from tests.recipe.test_learning import SETTINGS, World, meanings, say
from tests.toys import fit
from tfpivot.config import Config
from tfpivot.recipe.mixture import Mixture
from tfpivot.training.stage import Round

XX_EN = meanings(30, seed=1)
XX_YY = meanings(30, seed=2)


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("world"))
    sets = {("xx", "en"): XX_EN, ("xx", "yy"): XX_YY, ("en", "yy"): meanings(300, seed=3)}
    data = {"parallel": [world.pairs(list(pair), chosen) for pair, chosen in sets.items()]}
    config = Config.model_validate(SETTINGS | {"directions": [["xx", "en"]], "data": data})
    return fit(config, world.folder / "run").method


def examples(recipe, number, progress):
    """Source lengths and target tags."""
    mixture = Mixture(recipe.sources, recipe.config, recipe.job.vocabularies)
    this = Round(number, 1, progress)
    batches = [one["cross_entropy"] for one in mixture.batches(this, mixture.generate(this))]
    return (
        np.concatenate([np.count_nonzero(batch["source"], axis=1) for batch in batches]),
        np.concatenate([batch["target"][:, 0] for batch in batches]),
    )


def test_distilled_targets_are_translations_and_never_glosses(recipe):
    (source,) = (source for source in recipe.sources if source.use.kind == "distilled")
    assert source.pairs(0, 30, Round(0, 1, 0.0), None) == []
    made = set(source.pairs(0, 30, Round(0, 1, 0.9), None))
    assert len(made & {(say(m, "xx"), say(m, "en")) for m in XX_YY}) >= 20


def test_other_directions_give_way_to_the_wanted_one(recipe):
    other = recipe.job.vocabularies.tag("yy")
    early, late = (np.mean(examples(recipe, 0, progress)[1] == other) for progress in (0.0, 0.9))
    assert late < 0.6 * early


def test_sources_are_cut_finer_once_they_have_often_been_read(recipe):
    first, later = (examples(recipe, number, 0.0)[0].mean() for number in (0, 50))
    assert later > 1.05 * first
