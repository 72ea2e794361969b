import pytest

from tfpivot import runtime
from tfpivot.config import Config, TrainingConfig
from tfpivot.corpus.contents import Bitexts, Corpus
from tfpivot.recipe.making import has_usual_length, stammers
from tfpivot.recipe.sizing import sized


@pytest.fixture(autouse=True)
def machine(monkeypatch):
    def become(features, cores=2):
        monkeypatch.setattr(runtime, "cpu_has", features.__contains__)
        monkeypatch.setattr(runtime, "cores", lambda: cores)

    become({"avx512f", "avx512_bf16"})
    return become


def sizes(pairs, words=20, **settings):
    corpus = Corpus(parallel=Bitexts({("a", "b"): [("word " * words, "term " * words)] * pairs}))
    config = Config.model_validate({"directions": [("a", "b")], "data": {}} | settings)
    return sized(config, corpus)


def test_a_network_grows_with_both_the_data_and_the_budget():
    large, brief, scarce = sizes(30_000), sizes(30_000, training={"max_minutes": 3}), sizes(2000)
    assert large.network.width > brief.network.width == scarce.network.width
    assert scarce.network.dropout > brief.network.dropout
    assert scarce.vocabulary.size < large.vocabulary.size


def test_a_slow_machine_is_sized_like_a_short_budget(machine):
    fast, brief = sizes(30_000), sizes(30_000, training={"max_minutes": 11})
    machine(set())
    slow = sizes(30_000)
    assert slow.network == brief.network and slow.network.width < fast.network.width
    assert slow.training.learning_rate > fast.training.learning_rate
    assert not sizes(2000, training={"max_minutes": 10}).training.consistency
    machine(set(), cores=8)
    assert sizes(30_000).network.width == fast.network.width


def test_a_budget_of_steps_gives_the_same_run_on_any_machine(machine):
    fast = sizes(30_000, training={"max_steps": 30_000})
    machine(set(), cores=1)
    assert sizes(30_000, training={"max_steps": 30_000}) == fast


def test_unlike_workers_build_the_same_network(machine, monkeypatch):
    monkeypatch.setenv("TF_CONFIG", '{"cluster": {"worker": ["localhost:1", "localhost:2"]}}')
    fast = sizes(30_000)
    machine(set(), cores=1)
    assert sizes(30_000) == fast


def test_spare_time_goes_to_consistency():
    assert sizes(2000).training.consistency and not sizes(100_000).training.consistency
    assert not sizes(2000, training={"max_minutes": 1}).training.consistency
    assert not sizes(2000, network={"dropout": 0}).training.consistency
    assert not sizes(2000, training={"consistency": 0}).training.consistency


def test_made_pairs_get_consistency_too_once_their_targets_would_be_learned_by_heart():
    corpus = Corpus(monolingual={code: [f"{code} " * 20] * 5000 for code in "ab"})
    settings = {"directions": [("a", "b")], "data": {}}
    for minutes, spare in ((55, True), (1, False)):
        config = Config.model_validate(settings | {"training": {"max_minutes": minutes}})
        assert bool(sized(config, corpus).training.consistency) == spare


def test_the_recipe_has_relative_positions_but_a_stored_config_that_lacks_the_key_has_none():
    stored = Config.model_validate({"directions": [("a", "b")], "data": {}})
    assert not stored.network.relative_positions and not stored.network.squared_relu
    assert sizes(9).network.relative_positions and sizes(9).network.squared_relu


def test_only_long_sentences_get_the_lexical_bias():
    assert sizes(9).network.lexical_bias and not sizes(9, words=8).network.lexical_bias


def test_what_the_user_sets_stays():
    network = {"heads": 64, "dropout": 0.2, "lexical_bias": False}
    config = sizes(30_000, network=network, training={"batch_tokens": 1400})
    assert network.items() <= config.network.model_dump().items()
    assert config.network.width == 128 and config.training.batch_tokens == 1400


def test_translations_that_loop_or_break_off_are_filtered():
    text = "one two three four five six"
    made = ["a b c d e f", "a b a b e f g", "a b c d e", "a b a b a b", "a"]
    usual = has_usual_length([text] * len(made), made)
    kept = [fit and not stammers(text, one) for fit, one in zip(usual, made, strict=True)]
    assert kept == [True, True, True, False, False]


def test_a_longer_run_learns_at_a_lower_rate():
    brief, middling, long = (
        sizes(2000, training={"max_steps": steps}).training.learning_rate
        for steps in (1000, 8000, 100_000)
    )
    assert brief == TrainingConfig().learning_rate
    assert brief > middling > long > brief / 3
    assert sizes(30_000, training={"learning_rate": 0.003}).training.learning_rate == 0.003
