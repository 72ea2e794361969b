import itertools
import random
import sys

import pytest

from pipelines import phrase_based
from pipelines.phrase_based import translate_test
from tfpivot.config import Config
from tfpivot.errors import UserError

WHO = {"The dog": "Der Hund", "The man": "Der Mann", "A bird": "Ein Vogel", "A bear": "Ein Bär"}
DOES = {"sees": "sieht", "finds": "findet", "paints": "malt", "loves": "liebt", "buys": "kauft"}
WHAT = {"water": "Wasser", "bread": "Brot", "salt & oil": "Salz & Öl", "grass": "Gras"}
WHEN = {"today.": "heute.", "again.": "wieder.", "often.": "oft."}
PAIRS = [
    tuple(map(" ".join, zip(*words, strict=True)))
    for words in itertools.product(*(part.items() for part in (WHO, DOES, WHAT, WHEN)))
]
random.Random(0).shuffle(PAIRS)
EN_DE = ("en", "de")


def make_config(folder, parallel=PAIRS[:100], test=PAIRS[200:]):
    data = {}
    for key, pairs in {"parallel": parallel, "dev": PAIRS[190:200], "test": test}.items():
        if pairs:
            path = folder / f"{key}.tsv"
            path.write_text("".join(f"{a}\t{b}\n" for a, b in pairs), "utf-8")
            data[key] = [{"languages": EN_DE, "path": path}]
    return Config(method="supervised", directions=[EN_DE], data=data)


def test_learns_to_write_cased_detokenised_text():
    pytest.importorskip("thot", reason="needs the pbsmt extra")
    texts, references = map(list, zip(*PAIRS[200:], strict=True))
    translations = phrase_based.train_and_translate(PAIRS[:100], texts, EN_DE)
    assert sum(a == b for a, b in zip(translations, references, strict=True)) >= 36


def test_scores_are_kept_until_the_pairs_change(tmp_path, monkeypatch):
    trained_on = []

    def look_up(pairs, texts, direction):
        trained_on.append(pairs)
        return [dict(PAIRS)[text] for text in texts]

    monkeypatch.setattr(phrase_based, "train_and_translate", look_up)
    first = translate_test(make_config(tmp_path), EN_DE, tmp_path / "work")
    assert (first["bleu"], first["sentences"]) == (pytest.approx(100), 40)
    assert translate_test(make_config(tmp_path), EN_DE, tmp_path / "work") == first
    translate_test(make_config(tmp_path, parallel=PAIRS[:50]), EN_DE, tmp_path / "work")
    assert trained_on == [PAIRS[:100], PAIRS[:50]]


def test_refusals_name_the_cure(tmp_path, monkeypatch):
    with pytest.raises(UserError, match="data.test has no en-de pairs"):
        translate_test(make_config(tmp_path, test=[]), EN_DE, tmp_path)
    monkeypatch.setitem(sys.modules, "thot", None)
    with pytest.raises(UserError, match="pbsmt"):
        translate_test(make_config(tmp_path), EN_DE, tmp_path)
