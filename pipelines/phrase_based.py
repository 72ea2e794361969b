"""The phrase-based baseline: Thot, through sil-machine (the `pbsmt` extra).

HMM word alignments, a phrase table and a trigram language model, all from one direction's
parallel pairs. The toolkit tunes its weights on a tenth of those pairs, then learns that tenth too.
"""

import argparse
import hashlib
import importlib.util
import json
import tempfile
from pathlib import Path
from typing import Any

from sacremoses import MosesDetokenizer, MosesTokenizer

from pipelines.runs import run_command
from tfpivot.config import Config
from tfpivot.config.file import load_config
from tfpivot.corpus.contents import Direction, Pair, signature_name
from tfpivot.corpus.load import load_corpus
from tfpivot.errors import UserError
from tfpivot.files import write_text
from tfpivot.scoring.metrics import score

FORMAT = 1


def translate_test(config: Config, direction: Direction, work: Path) -> dict[str, Any]:
    """The test set's scores. Those kept under `work` for the same pairs need no toolkit."""
    corpus, _ = load_corpus(config)
    training, test = corpus.parallel.pairs(direction), corpus.test.pairs(direction)
    for key, pairs in (("parallel", training), ("test", test)):
        if not pairs:
            raise UserError(f"data.{key} has no {'-'.join(direction)} pairs; add a file of them")
    digest = hashlib.sha256(json.dumps([FORMAT, training, test]).encode()).hexdigest()[:16]
    kept = work / f"{signature_name(direction)}-{digest}.json"
    if not kept.exists():
        translations = train_and_translate(training, [source for source, _ in test], direction)
        scores = score(translations, [reference for _, reference in test], direction[1])
        write_text(kept, json.dumps(scores, indent=2) + "\n")
    return json.loads(kept.read_bytes())


def train_and_translate(pairs: list[Pair], texts: list[str], direction: Direction) -> list[str]:
    """The model works in lower case, and each word then gets its usual case back."""
    if not all(map(importlib.util.find_spec, ("machine", "thot"))):
        raise UserError(
            "the phrase-based baseline needs its toolkit. In a virtual environment of its own, "
            "run: pip install '.[pbsmt]'"
        )
    from machine.translation.unigram_truecaser import UnigramTruecaser

    source_language, target_language = direction
    sources = _tokenised([source for source, _ in pairs], source_language)
    targets = _tokenised([target for _, target in pairs], target_language)
    truecaser, detokeniser = UnigramTruecaser(), MosesDetokenizer(target_language)
    for target in targets:
        truecaser.train_segment(target.split())
    translations = [
        detokeniser.detokenize(list(truecaser.truecase(tokens)))
        for tokens in _thot(sources, targets, _tokenised(texts, source_language))
    ]
    return [
        translation[:1].upper() + translation[1:] if not text[:1].islower() else translation
        for text, translation in zip(texts, translations, strict=True)
    ]


def _tokenised(texts: list[str], language: str) -> list[str]:
    # Escaping keeps `|` and `<` out of the toolkit's tables and markup.
    tokeniser = MosesTokenizer(language)
    return [tokeniser.tokenize(text, return_str=True, escape=True) for text in texts]


def _thot(sources: list[str], targets: list[str], texts: list[str]) -> list[list[str]]:
    from machine.corpora import DictionaryTextCorpus, MemoryText, TextRow
    from machine.translation.thot import ThotSmtModel, ThotSmtModelTrainer, ThotSmtParameters

    def side(lines: list[str]) -> Any:
        rows = [TextRow("train", n, [line.lower()]) for n, line in enumerate(lines)]
        return DictionaryTextCorpus(MemoryText("train", rows))

    with tempfile.TemporaryDirectory() as folder:
        untuned = ThotSmtParameters(f"{folder}/tm/src_trg", f"{folder}/lm/trg.lm")
        with ThotSmtModelTrainer(
            "hmm", side(sources).align_rows(side(targets)), untuned
        ) as trainer:
            trainer.train()
            trainer.save()
        with ThotSmtModel("hmm", trainer.parameters) as model:
            results = model.translate_batch([text.lower() for text in texts])
    return [list(result.target_tokens) for result in results]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", metavar="CONFIG", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="a folder to keep the scores in")
    arguments = parser.parse_args()
    config = load_config(arguments.config)
    scores = {
        signature_name(direction): translate_test(config, direction, arguments.out)
        for direction in config.directions
    }
    print(json.dumps(scores, indent=2))


if __name__ == "__main__":
    run_command(main)
