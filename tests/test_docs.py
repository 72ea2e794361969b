from pathlib import Path

import pytest

from pipelines.config_reference import reference
from tfpivot.config.file import load_config

ROOT = Path(__file__).parents[1]


def test_the_config_reference_matches_the_schema():
    assert (ROOT / "docs/config.md").read_text("utf-8") == reference()


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda p: p.name)
def test_each_example_config_loads(path):
    assert path.name.startswith(load_config(path).method or "recipe")


def test_the_papers_config_has_the_papers_sizes():
    config = load_config(ROOT / "configs/image_pivot_paper.yaml")
    assert (config.network.width, config.network.hidden) == (512, 1024)
    assert (config.vocabulary.kind, config.vocabulary.min_count) == ("words", 5)
    assert (config.image_pivot.margin, config.image_pivot.rank_weight) == (0.1, 100)
    assert config.training.batch_sentences == 32
