import json
import random
from argparse import Namespace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.toys import toy_settings
from tfpivot import api, check
from tfpivot.config import Config
from tfpivot.corpus.contents import Bitexts, Caption, Corpus
from tfpivot.errors import UserError
from tfpivot.recipe.plan import _implied_pairs, make_plan

WANTED = [("en", "kab"), ("fr", "kab")]


def test_two_pairs_that_share_a_sentence_imply_a_third():
    parallel = Bitexts(
        {
            ("en", "fr"): [
                ("Water.", "Eau."),
                ("Some water.", "Eau."),
                ("Bread.", "Pain."),
                ("No.", "Non."),
            ],
            ("kab", "fr"): [("Aman.", "Eau."), ("Aɣrum.", "Pain."), ("Azul.", "Salut.")],
            ("en", "kab"): [("Bread.", "Aɣrum.")],
        }
    )
    implied = _implied_pairs(parallel, WANTED)
    assert implied.pairs(("en", "kab")) == [("Water.", "Aman.")]
    assert implied.pairs(("kab", "en")) == [("Aman.", "Water.")]
    assert implied.pairs(("fr", "kab")) == []


pairs = st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("abcd")), max_size=12)


@given(pairs, pairs, pairs)
def test_implied_pairs_are_new_follow_from_the_data_and_do_not_multiply(rich, own, other):
    parallel = Bitexts({("en", "fr"): rich, ("en", "kab"): own, ("fr", "kab"): other})
    implied = _implied_pairs(parallel, WANTED).pairs(("en", "kab"))
    possible = {(x, z) for x, y in rich for same, z in other if same == y}
    assert set(implied) <= possible - set(own) and len(implied) <= min(len(other), len(rich))


def bitexts(sizes):
    return Bitexts(
        {
            (a, b): [(f"{a}{b}{n}", f"{b}{a}{n}") for n in range(size)]
            for (a, b), size in sizes.items()
        }
    )


def plan_for(directions, corpus, **settings):
    config = Config.model_validate({"directions": directions, "data": {}} | settings)
    return make_plan(config, corpus)


def share(plan, direction):
    return sum(use.weight for use in plan.uses if use.direction == direction)


def test_the_wanted_directions_count_most_whichever_corpus_is_largest():
    corpus = Corpus(parallel=bitexts({("en", "kab"): 900, ("en", "fr"): 300, ("fr", "kab"): 100}))
    plan = plan_for([("en", "kab"), ("kab", "en")], corpus)
    assert share(plan, ("kab", "en")) > 3 * share(plan, ("fr", "en")) > 0
    assert not plan.unused


def test_pictures_and_pairs_join_into_one_route():
    captions = {code: [Caption(f"{code}.png", code)] for code in ("xx", "en")}
    plan = plan_for([("fr", "xx")], Corpus(captions, parallel=bitexts({("en", "fr"): 50})))
    routes = {use.route for use in plan.uses if use.direction == ("fr", "xx")}
    assert ("xx", "en", "fr") in routes
    assert {("xx", "en"), ("en", "xx"), ("en", "fr")} <= set(plan.directions)


def test_the_baseline_sees_only_true_pairs_of_its_directions_and_names_the_rest():
    corpus = Corpus(
        monolingual={"kab": ["Azul."]},
        parallel=bitexts({("en", "kab"): 9, ("en", "fr"): 9}),
        dictionary=bitexts({("en", "kab"): 2}),
    )
    plan = plan_for([("en", "kab")], corpus, method="supervised")
    assert plan.directions == [("en", "kab")] and not any(use.route for use in plan.uses)
    assert len(plan.unused) == 3 and all("method supervised" in note for note in plan.unused)


def test_data_that_nothing_ties_to_the_directions_is_named():
    corpus = Corpus(
        monolingual={"ru": ["Да."]}, parallel=bitexts({("en", "kab"): 9, ("de", "fr"): 9})
    )
    first, second = plan_for([("en", "kab")], corpus).unused
    assert "de–fr" in first and "plain text in ru" in second
    with pytest.raises(UserError, match=r"\[en, fr\]: nothing to learn it from"):
        plan_for([("en", "fr")], corpus)


LANGUAGE_PAIRS = [("a", "b"), ("a", "c"), ("a", "d"), ("b", "c"), ("b", "d"), ("c", "d")]


@given(
    st.dictionaries(st.sampled_from(LANGUAGE_PAIRS), st.integers(1, 30)),
    st.sets(st.sampled_from("cd")),
    st.dictionaries(st.sampled_from(LANGUAGE_PAIRS), st.just(2)),
)
@example({("a", "c"): 5, ("c", "d"): 5, ("b", "d"): 5}, {"c", "d"}, {})
def test_any_plan_adds_up_and_trains_every_step_that_makes_a_source(sizes, plain, entries):
    texts = {code: [code] for code in {"a", "b", *plain}}
    corpus = Corpus(monolingual=texts, parallel=bitexts(sizes), dictionary=bitexts(entries))
    plan = plan_for([("a", "b")], corpus)
    assert sum(use.weight for use in plan.uses) == pytest.approx(1)
    linked = [set(link.languages) for link in plan.links]
    for use in plan.uses:
        made = use.direction[use.kind == "distilled"]
        assert use.route[-1:] in ((), (made,))
        for step in zip(use.route, use.route[1:], strict=False):
            assert step in plan.directions and set(step) in linked
        route = plan.routes[use.direction]
        assert all({*step} in linked for step in zip(route, route[1:], strict=False))


def test_check_prints_the_plan_and_the_settings_of_other_methods(tmp_path, capsys):
    settings = toy_settings("triangle", tmp_path, image_pivot={"margin": 0.3})
    del settings["method"]
    (tmp_path / "config.yaml").write_text(json.dumps(settings))
    check.run(Namespace(config=tmp_path / "config.yaml", overrides=[], json=False))
    printed = capsys.readouterr().out
    plan = api.check(Config.model_validate(settings))["plan"]
    assert {"true", "back-translated", "bridged"} <= {source["kind"] for source in plan["sources"]}
    assert all(line in printed for line in plan["lines"])
    assert "`image_pivot.margin` has no effect" in printed


def test_only_a_far_richer_direction_makes_targets():
    def distilled(rich):
        sizes = {("en", "kab"): 10, ("fr", "kab"): 12, ("en", "fr"): rich}
        plan = plan_for([("en", "kab"), ("kab", "en")], Corpus(parallel=bitexts(sizes)))
        return [
            (use.direction, use.route, use.size) for use in plan.uses if use.kind == "distilled"
        ]

    assert distilled(100) == [(("kab", "en"), ("fr", "en"), 12)]
    assert distilled(30) == []


def test_plain_text_counts_less_the_less_it_is_like_the_dev_set():
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghij", k=5)) for _ in range(60)]

    def sentences(stock, count):
        return [" ".join(rng.choices(stock, k=8)) for _ in range(count)]

    def weight(stock, pairs=300, dev=100):
        parallel, held_out = (
            Bitexts({("en", "kab"): [("text", one) for one in sentences(words[:30], count)]})
            for count in (pairs, dev)
        )
        plain = {"kab": sentences(stock, 300), "en": ["some text"]}
        plan = plan_for([("en", "kab")], Corpus(monolingual=plain, parallel=parallel, dev=held_out))
        own = {use.kind: use.weight for use in plan.uses if use.direction == ("en", "kab")}
        return own["back-translated"] / own.get("true", own["planted"])

    alike, unlike = words[:30], words[15:]
    assert weight(alike) == pytest.approx(0.5, abs=0.05)
    assert 0 < weight(unlike) < 0.2
    assert weight(unlike, dev=1) == pytest.approx(0.5)
    # With no pairs, the dev set is only displayed.
    assert weight(unlike, pairs=0) == weight(alike, pairs=0)
