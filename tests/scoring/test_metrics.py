import gzip
import html
import json
import math
import random

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate.bleu_score import corpus_bleu
from sacremoses import MosesPunctNormalizer, MosesTokenizer

from tfpivot.errors import UserError
from tfpivot.scoring.metrics import METRIC_NAMES, chrf, margins, paired_test, paper_bleu, score
from tfpivot.scoring.tokens import paper_tokeniser


def sentences(count):
    choose = random.Random(0)
    words = "a the dog cat man red runs sits on near grass street".split()  # noqa: SIM905
    return [" ".join(choose.choices(words, k=9)) for _ in range(count)]


def spoilt(texts, share, seed=1):
    choose = random.Random(seed)
    return [" ".join("xx" if choose.random() < share else w for w in t.split()) for t in texts]


def test_scores_match_other_implementations():
    references = sentences(40)
    hypotheses = [text.rsplit(" ", 1)[0] for text in spoilt(references, 0.3)]
    scores = json.loads(json.dumps(score(hypotheses, references, "en")))
    by_nltk = 100 * corpus_bleu([[r.split()] for r in references], [h.split() for h in hypotheses])
    assert scores["bleu_lc_tok"] == pytest.approx(by_nltk)
    assert scores["bleu_lc_tok"] == paper_bleu(hypotheses, references, "en")
    assert scores["bleu"] == sacrebleu.corpus_bleu(hypotheses, [references]).score
    assert scores["chrf"] == sacrebleu.corpus_chrf(hypotheses, [references]).score
    assert scores["chrf"] == chrf(hypotheses, references)
    assert scores["sentences"] == 40
    assert scores["signatures"].keys() == METRIC_NAMES.keys()
    assert "case:mixed|eff:no|tok:13a" in scores["signatures"]["bleu"]
    assert "case:lc|eff:no|tok:moses-en" in scores["signatures"]["bleu_lc_tok"]


def test_bleu_plus1_is_the_mean_of_smoothed_sentence_scores():
    # Matches over totals are 3/4, 1/3, 0/2 and 0/1; all but the first gain one above and below.
    first = math.exp(1 - 5 / 4) * (3 / 4 * 2 / 4 * 1 / 3 * 1 / 2) ** (1 / 4)
    one_word = math.exp(1 - 2 / 1)
    scores = score(["a b x d", "a", "z", ""], ["a b c d e", "a b", "a b", "a b"], "en")
    assert scores["bleu_plus1"] == pytest.approx(100 * (first + one_word + 0 + 0) / 4)


def test_paper_bleu_is_unsmoothed_and_blind_to_case_and_quote_style():
    assert paper_bleu(["a b c x e"], ["a b c d e"], "en") == 0
    scores = score(['ein "hund" rennt weg .'], ["Ein „Hund“ rennt weg."], "de")
    assert scores["bleu_lc_tok"] == pytest.approx(100)
    assert scores["bleu"] < 50


@pytest.mark.parametrize(
    ("language", "tokeniser", "reference"),
    [
        ("zh-Hant", "zh", "一隻黑色的狗在草地上奔跑"),
        ("ja", "char", "黒い犬が草の上を走っている"),
        ("th_TH", "char", "สุนัขสีดำวิ่งบนสนามหญ้า"),
    ],
)
def test_text_without_spaces_gets_partial_credit(language, tokeniser, reference):
    scores = score([reference[:-1] + reference[0]], [reference], language)
    for key in ("bleu", "bleu_lc_tok", "bleu_plus1"):
        assert 70 < scores[key] < 100
        assert f"tok:{tokeniser}|" in scores["signatures"][key]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("he", "הכלב רץ בגן"),
        ("kab", "aqjun yettazzal ɣer uɛebbuḍ"),
        ("hi", "कुत्ता दौड़ रहा है"),
        ("chr", "ᎩᏟ ᎠᏟ ᏠᎨᏏ"),
        ("yo", "ọmọ náà ń jẹ ẹ̀wà lọ́wọ́"),
        ("bm", "wùlu bɛ́ k'a sɔ̀rɔ"),
        ("gn", "'ã jagua ho'u so'o"),
        ("fa", "سگ می\u200cدود"),
        ("ff", "𞤪𞤢𞤱𞤢𞤲𞤣𞤵 𞤣𞤮𞤺𞤭𞥅"),
    ],
)
def test_words_of_other_scripts_stay_whole(language, text):
    assert html.unescape(paper_tokeniser(language)(text + "!")) == text.lower() + " !"


@given(st.text(st.characters(categories=["L", "M"]), min_size=1), st.sampled_from(["en", "xx"]))
def test_no_run_of_letters_and_marks_is_cut(word, language):
    assert len(paper_tokeniser(language)(word).split()) == 1


@pytest.mark.parametrize("letters", ["ᎠᎡᎢᎣ", ["ẹ̀", "ọ́", "ɛ̀", "ɔ́"], ["k'", "t'", "p'", "q'"]])
def test_a_score_does_not_depend_on_the_alphabet(letters):
    def respelt(texts):
        return [text.translate(dict(zip(map(ord, "aeor"), letters, strict=True))) for text in texts]

    references = [f"{text}. {text}" for text in sentences(20)]
    hypotheses = spoilt(references, 0.3)
    plain, other = (score(f(hypotheses), f(references), "xx") for f in (list, respelt))
    assert all(other[key] == pytest.approx(plain[key]) for key in ("bleu_lc_tok", "bleu_plus1"))
    assert "+unicode-letters+apostrophes|" in other["signatures"]["bleu_lc_tok"]


@pytest.mark.parametrize("split", ["val", "test_2016_flickr"])
@pytest.mark.parametrize("language", ["en", "de", "fr", "cs"])
def test_paper_tokens_are_those_of_multi30k_and_of_plain_moses(shared_data, language, split):
    task = shared_data / "multi30k" / "data" / "task1"
    with gzip.open(task / "raw" / f"{split}.{language}.gz", "rt", encoding="utf-8") as raw:
        lines = raw.read().splitlines()
    ours = list(map(paper_tokeniser(language), lines))
    theirs = (task / "tok" / f"{split}.lc.norm.tok.{language}").read_text(encoding="utf-8")
    assert ours == theirs.splitlines()
    normaliser, moses = MosesPunctNormalizer(language, perl_parity=True), MosesTokenizer(language)
    normalised = (normaliser.normalize(line.lower() + "\n") for line in lines)
    assert ours == [moses.tokenize(line, return_str=True) for line in normalised]


@given(st.lists(st.tuples(st.text(), st.text()), min_size=1, max_size=4))
def test_any_text_scores_between_0_and_100(pairs):
    scores = score([a for a, _ in pairs], [b for _, b in pairs], "xx")
    assert all(0 <= scores[key] <= 100 + 1e-9 for key in METRIC_NAMES)


@pytest.mark.parametrize(
    "measure",
    [
        lambda h, r: score(h, r, "en"),
        lambda h, r: paper_bleu(h, r, "en"),
        lambda h, r: margins(h, r, "en"),
        lambda h, r: paired_test(r, h, r, "en"),
        chrf,
    ],
)
def test_unequal_counts_and_empty_sets_are_refused(measure):
    with pytest.raises(UserError, match="1 translations against 2 references"):
        measure(["a"], ["a", "b"])
    with pytest.raises(UserError, match="nothing to score"):
        measure([], [])


def test_margins_repeat_and_shrink_with_the_root_of_the_count():
    references = sentences(200)
    hypotheses = spoilt(references, 0.3)
    small = margins(hypotheses[:50], references[:50], "en")
    large = margins(hypotheses, references, "en")
    assert small == margins(hypotheses[:50], references[:50], "en")
    for key in ("bleu", "chrf", "bleu_lc_tok"):
        assert 1.5 < small[key] / large[key] < 2.7


def test_the_paired_test_tells_a_real_difference_from_chance():
    references = sentences(60)
    system = spoilt(references, 0.3)

    def p_values(other):
        return paired_test(system, other, references, "en").values()

    assert max(p_values(spoilt(references, 0.6))) < 0.01
    assert min(p_values(references[:1] + system[1:])) > 0.05
    assert set(p_values(system)) == {1.0}
