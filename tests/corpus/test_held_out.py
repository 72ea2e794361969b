"""What a config without a method validates on."""

import pytest

from tests.corpus.reading import numbered
from tfpivot.config import Config
from tfpivot.corpus.leaks import separate
from tfpivot.corpus.load import ROLES
from tfpivot.corpus.seen import SentenceSet
from tfpivot.corpus.sources import read_role


@pytest.mark.parametrize(
    ("pairs", "captioned", "plain", "dev", "dev_captions"),
    [
        ({"en-de": 40}, [], ["de"], {"en-de": 2}, []),
        ({"en-de": 99}, ["en", "de"], [], {}, ["de", "en"]),
        ({"en-de": 100}, ["en", "de"], [], {"en-de": 5}, []),
        ({"en-fr": 200, "fr-de": 60, "fr-es": 20}, [], [], {"fr-de": 3}, []),
        ({"en-fr": 200}, ["fr", "de"], ["en"], {}, ["de", "en"]),
        ({}, [], ["en", "de"], {}, ["de", "en"]),
    ],
)
def test_pairs_judge_where_they_can_and_else_unpaired_text(
    write, bitext, pairs, captioned, plain, dev, dev_captions
):
    captions = write("c.tsv", "".join(f"{n}.jpg\tcaption {n}\n" for n in range(50)))
    text = write("m.txt", "".join(f"text {n}\n" for n in range(50)))
    data = {
        "parallel": [bitext(name, numbered(n), name.split("-"))[0] for name, n in pairs.items()],
        "captions": [{"language": language, "path": captions} for language in captioned],
        "monolingual": [{"language": language, "path": text} for language in plain],
    }
    config = Config(method="grounded", directions=[("en", "de")], data=data)
    config = config.model_copy(update={"method": None})
    parts = {role: read_role(config.data, role) for role in ROLES}
    held = separate(config, parts, {}, SentenceSet())
    assert {"-".join(pair): len(rows) for pair, rows in held.dev.by_languages.items()} == dev
    assert sorted(held.dev_captions) == dev_captions


@pytest.mark.parametrize(("pairs", "dev_captions"), [(0, ["de", "en"]), (40, [])])
def test_given_dev_pairs_judge_only_beside_training_pairs(write, bitext, pairs, dev_captions):
    text = write("m.txt", "".join(f"text {n}\n" for n in range(50)))
    data = {
        "parallel": bitext("train", numbered(pairs), ["en", "de"]) if pairs else [],
        "dev": bitext("dev", [("one more", "noch eins")], ["en", "de"]),
        "monolingual": [{"language": language, "path": text} for language in ("en", "de")],
    }
    config = Config(directions=[("en", "de")], data=data)
    parts = {role: read_role(config.data, role) for role in ROLES}
    assert sorted(separate(config, parts, {}, SentenceSet()).dev_captions) == dev_captions
