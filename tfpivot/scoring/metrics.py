"""BLEU and chrF with their signatures, confidence intervals and a paired test. Scores are 0-100."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from tfpivot.errors import UserError
from tfpivot.scoring.tokens import paper_tokeniser, paper_tokeniser_name, sacrebleu_tokeniser

METRIC_NAMES = {
    "bleu": "BLEU",
    "chrf": "chrF",
    "bleu_lc_tok": "Paper-style BLEU",
    "bleu_plus1": "BLEU+1",
}

# sacreBLEU holds all resamples in memory at once, so a very large set gets fewer of them.
_MOST_RESAMPLES, _FEWEST_RESAMPLES, _RESAMPLED_SENTENCES = 1000, 200, 10_000_000


def score(hypotheses: Sequence[str], references: Sequence[str], language: str) -> dict[str, Any]:
    """Each of METRIC_NAMES, "sentences" and "signatures". `language` is that of the references."""
    _check_counts(hypotheses, references)
    standard_bleu, character_f = _standard_bleu(language), CHRF()
    multi_bleu, bleu_plus1 = _multi_bleu(), _bleu_plus1()
    tokenised = _paper_tokens(hypotheses, language)
    tokenised_references = _paper_tokens(references, language)
    return {
        "bleu": standard_bleu.corpus_score(hypotheses, [references]).score,
        "chrf": character_f.corpus_score(hypotheses, [references]).score,
        "bleu_lc_tok": multi_bleu.corpus_score(tokenised, [tokenised_references]).score,
        "bleu_plus1": fmean(
            bleu_plus1.sentence_score(hypothesis, [reference]).score
            for hypothesis, reference in zip(tokenised, tokenised_references, strict=True)
        ),
        "sentences": len(hypotheses),
        "signatures": {
            "bleu": str(standard_bleu.get_signature()),
            "chrf": str(character_f.get_signature()),
            "bleu_lc_tok": _paper_signature(multi_bleu, language),
            "bleu_plus1": _paper_signature(bleu_plus1, language),
        },
    }


def paper_bleu(hypotheses: Sequence[str], references: Sequence[str], language: str) -> float:
    """Lower-cased, Moses-tokenised, unsmoothed corpus BLEU, as multi-bleu.perl gives it."""
    _check_counts(hypotheses, references)
    tokenised = _paper_tokens(hypotheses, language)
    return _multi_bleu().corpus_score(tokenised, [_paper_tokens(references, language)]).score


def chrf(hypotheses: Sequence[str], references: Sequence[str]) -> float:
    _check_counts(hypotheses, references)
    return CHRF().corpus_score(hypotheses, [references]).score


def sentence_chrf(hypotheses: Sequence[str], references: Sequence[str]) -> list[float]:
    _check_counts(hypotheses, references)
    metric = CHRF()
    return [
        metric.sentence_score(hypothesis, [reference]).score
        for hypothesis, reference in zip(hypotheses, references, strict=True)
    ]


def margins(
    hypotheses: Sequence[str], references: Sequence[str], language: str
) -> dict[str, float]:
    """Half the width of the 95% bootstrap interval of "bleu", "chrf" and "bleu_lc_tok"."""
    results = _bootstrap([hypotheses], references, language)
    return {key: float(result.ci) for key, (result,) in results.items()}


def paired_test(
    hypotheses: Sequence[str], others: Sequence[str], references: Sequence[str], language: str
) -> dict[str, float]:
    """The paired bootstrap's p-value for the two systems' difference, keyed as `margins` is."""
    results = _bootstrap([hypotheses, others], references, language)
    return {
        # sacreBLEU gives its smallest p-value to two systems that never differ.
        key: 1.0 if first.score == second.score else float(second.p_value)
        for key, (first, second) in results.items()
    }


def _bootstrap(
    systems: list[Sequence[str]], references: Sequence[str], language: str
) -> dict[str, list[Any]]:
    """sacreBLEU's result for each metric and system. It seeds the resampling itself."""
    for system in systems:
        _check_counts(system, references)
    resamples = max(
        _FEWEST_RESAMPLES, min(_MOST_RESAMPLES, _RESAMPLED_SENTENCES // len(references))
    )

    def run(metric: BLEU | CHRF, texts: list[Sequence[str]]) -> list[Any]:
        named = [(str(number), system) for number, system in enumerate(texts[1:])]
        test = PairedTest(named, {"metric": metric}, texts[:1], "bs", resamples)
        signatures, results = test()
        (name,) = signatures
        return results[name]

    raw = [references, *systems]
    return {
        "bleu": run(_standard_bleu(language), raw),
        "chrf": run(CHRF(), raw),
        "bleu_lc_tok": run(_multi_bleu(), [_paper_tokens(texts, language) for texts in raw]),
    }


def _standard_bleu(language: str) -> BLEU:
    # `force` only silences a warning about text that ends in " .", which users' text may.
    return BLEU(tokenize=sacrebleu_tokeniser(language), force=True)


def _multi_bleu() -> BLEU:
    return BLEU(tokenize="none", lowercase=True, smooth_method="none", force=True)


def _bleu_plus1() -> BLEU:
    """Lin and Och (2004): one is added to the matches and the total of every order above one."""
    return BLEU(
        tokenize="none", lowercase=True, smooth_method="add-k", effective_order=True, force=True
    )


def _paper_tokens(texts: Sequence[str], language: str) -> list[str]:
    return list(map(paper_tokeniser(language), texts))


def _paper_signature(metric: BLEU, language: str) -> str:
    signature = metric.get_signature()
    signature.update("tok", paper_tokeniser_name(language))
    return str(signature)


def _check_counts(hypotheses: Sequence[str], references: Sequence[str]) -> None:
    # sacreBLEU would score the shorter length and say nothing.
    if len(hypotheses) != len(references):
        raise UserError(
            f"cannot score {len(hypotheses):,} translations against {len(references):,} "
            "references; give one reference for each translation"
        )
    if not references:
        raise UserError("there is nothing to score; give at least one sentence pair")
