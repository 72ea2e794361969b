"""Measures the lexicon alone: learns it from a config's captions and plain text, never from pairs,
and glosses the dev set in both directions.

    python -m pipelines.lexicon_table CONFIG [CONFIG ...]
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import regex

from tfpivot.alignment.glosser import Glosser
from tfpivot.alignment.lexicon import Side, learn_lexicon
from tfpivot.alignment.profiles import whitened
from tfpivot.alignment.units import Segmenter
from tfpivot.alignment.unspaced import UNSPACED
from tfpivot.alignment.word_order import WordOrder
from tfpivot.config.file import load_config
from tfpivot.corpus.image_features import load_features
from tfpivot.corpus.load import load_corpus
from tfpivot.scoring.metrics import score

# Without spaces, each sign counts as a word, so that the score does not depend on our own cuts.
_WORD = regex.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")


def word_f_score(hypotheses: Sequence[str], references: Sequence[str], target: Segmenter) -> float:
    shared = total = 0
    for pair in zip(hypotheses, references, strict=True):
        made, wanted = (Counter(_WORD.findall(target.fold(text))) for text in pair)
        shared += (made & wanted).total()
        total += made.total() + wanted.total()
    return 200 * shared / total


def rows(path: Path) -> Iterator[str]:
    config = load_config(path)
    corpus, _ = load_corpus(config)
    if not config.data.images or config.data.images.is_dir():
        raise SystemExit(f"{path}: data.images must be a features file.")
    features = load_features(config.data.images)
    captioned = {caption.image for captions in corpus.captions.values() for caption in captions}
    used = np.array([name in captioned for name in features.names])
    vectors = dict(
        zip(np.array(features.names)[used], whitened(features.vectors[used]), strict=True)
    )

    def side(language: str) -> Side:
        texts = corpus.unpaired_text(language)
        pictured = [caption for caption in corpus.captions[language] if caption.image in vectors]
        pictures = np.array([vectors[caption.image] for caption in pictured])
        return Side(language, Segmenter(texts), texts, [c.text for c in pictured], pictures)

    start = time.process_time()
    first, second = map(side, config.directions[0])
    lexicon = learn_lexicon((first, second), [], [], config.recipe.spelling)
    seconds = time.process_time() - start
    for source, target in ((first, second), (second, first)):
        direction = source.language, target.language
        order = WordOrder(source, target, lexicon)
        glosser = Glosser(source.segmenter, target.segmenter, lexicon.entries[direction], (), order)
        texts, references = zip(*corpus.dev.pairs(direction), strict=True)
        glosses = list(map(glosser.plain, texts))
        scores = score(glosses, references, target.language)
        figures = (
            word_f_score(glosses, references, target.segmenter),
            scores["chrf"],
            scores["bleu"],
        )
        cells = [str(path), "→".join(direction), *(f"{x:.1f}" for x in (*figures, seconds))]
        yield f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("configs", nargs="+", type=Path)
    paths = parser.parse_args().configs
    print("| config | direction | word F | chrF | BLEU | CPU seconds |\n" + "|---" * 6 + "|")
    for path in paths:
        print(*rows(path), sep="\n", flush=True)


if __name__ == "__main__":
    main()
