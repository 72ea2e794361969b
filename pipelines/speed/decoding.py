"""The SavedModel beside CTranslate2 on the same weights, from text to text."""

import json
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import ctranslate2
import sentencepiece

from pipelines.speed.turns import Row, rate_row, take_turns
from tfpivot import api, runtime
from tfpivot.corpus.contents import Direction, Pair, signature_name
from tfpivot.decoding.values import MAX_OUTPUT_TOKENS
from tfpivot.deploy.translator import Translator
from tfpivot.run.ctranslate2_model import MANIFEST, SENTENCEPIECE
from tfpivot.scoring.metrics import paper_bleu
from tfpivot.text.cleaning import normalise

BEAM, BATCH, LENGTH_PENALTY = 4, 64, 1.0
AS_TUNED = ["decoding.beam_size=null", "decoding.length_penalty=null", "decoding.search=best"]

Translate = Callable[[list[str]], list[str]]


class Threads(NamedTuple):
    workers: int
    each: int
    chunk: int  # CTranslate2 sorts a batch by length and hands its workers chunks of this size

    def __str__(self) -> str:
        return f"inter {self.workers}, intra {self.each}, chunks of {self.chunk}"


class Peer:
    def __init__(self, version: Path, direction: Direction, threads: Threads) -> None:
        manifest = json.loads((version / MANIFEST).read_bytes())
        entry = manifest["directions"][signature_name(direction)]
        self.threads, self._tag = threads, entry["tag"]
        self._pieces = sentencepiece.SentencePieceProcessor(str(version / SENTENCEPIECE))
        self._translator = ctranslate2.Translator(
            str(version / entry["model"]),
            compute_type="float32",
            inter_threads=threads.workers,
            intra_threads=threads.each,
        )

    def __call__(self, texts: list[str], beam: int = BEAM) -> list[str]:
        sources = [self._pieces.encode(normalise(text), out_type=str) for text in texts]
        # About the limit that a run learns, so that the peer's loops do not count against it.
        limits = [min(2 * len(source) + 12, MAX_OUTPUT_TOKENS) for source in sources]
        results = self._translator.translate_batch(
            sources,
            target_prefix=[[self._tag]] * len(sources),
            max_batch_size=self.threads.chunk,
            beam_size=beam,
            length_penalty=LENGTH_PENALTY,
            max_decoding_length=max(limits),
        )
        return [
            normalise(self._pieces.decode(result.hypotheses[0][:limit]))
            for result, limit in zip(results, limits, strict=True)
        ]


def compare_decoding(
    run: Path, direction: Direction, pairs: list[Pair], singles: int, repeats: int
) -> list[Row]:
    """Adds exports to `run`."""
    texts, references = [text for text, _ in pairs], [reference for _, reference in pairs]
    few, cores = texts[:singles], runtime.cores()
    converted = api.export(run, format="ctranslate2")

    def fastest_peer(choices: set[Threads], sample: list[str], size: int) -> Peer:
        peers = [Peer(converted, direction, threads) for threads in sorted(choices)]
        seconds = take_turns([partial(_in_batches, peer, sample, size) for peer in peers], 2)
        return min(zip(peers, seconds, strict=True), key=lambda timed: min(timed[1]))[0]

    side_by_side = {Threads(cores, 1, max(1, BATCH // (cores * parts))) for parts in (1, 2)}
    peer = fastest_peer({Threads(1, cores, BATCH), *side_by_side}, texts[: 2 * BATCH], BATCH)
    single_peer = fastest_peer({Threads(1, 1, 1), Threads(1, cores, 1)}, few[:20], 1)

    with _exported(run, BEAM) as translator:
        ours = partial(_translate, translator, direction)
        # This pass, in other batches, is also the warm-up.
        shuffled = random.Random(0).sample(texts, len(texts))
        regrouped = dict(zip(shuffled, _in_batches(ours, shuffled, BATCH - 15), strict=True))
        batched, outputs = _race([ours, peer], texts, BATCH, repeats)
        single, (alone, _) = _race([ours, single_peer], few, 1, repeats)
        with api.open_translator(api.export(run, AS_TUNED)) as tuned:
            default = partial(_translate, tuned, direction)
            default(few)
            searches, _ = _race([default, ours], texts, BATCH, repeats)
    with _exported(run, 1) as translator:
        greedy = _translate(translator, direction, texts)

    bleu = [f"{paper_bleu(output, references, direction[1]):.2f}" for output in outputs]
    amounts = [len(texts)] * repeats
    speed = f"Sentences a second, beam {BEAM}"
    return [
        rate_row(f"{speed}, batches of {BATCH}", amounts, *batched),
        ["Its threads", "", str(peer.threads), ""],
        ["Its paper-style BLEU", *bleu, ""],
        rate_row(f"{speed}, one at a time", [len(few)] * repeats, *single),
        ["Its threads", "", str(single_peer.threads), ""],
        rate_row("Sentences a second, default search beside our beam", amounts, *searches),
        _agreement("Greedy output equal to the peer's", greedy, peer(texts, beam=1)),
        _agreement("Unchanged in another batch", outputs[0], [regrouped[text] for text in texts]),
        _agreement("Unchanged alone", outputs[0][: len(few)], alone),
    ]


def _exported(run: Path, beam: int) -> Translator:
    overrides = [
        f"decoding.beam_size={beam}",
        f"decoding.length_penalty={LENGTH_PENALTY}",
        "decoding.search=fast",
    ]
    return api.open_translator(api.export(run, overrides))


def _translate(translator: Translator, direction: Direction, texts: list[str]) -> list[str]:
    return [translation.text for translation in translator.translate(texts, direction)]


def _in_batches(translate: Translate, texts: list[str], size: int) -> list[str]:
    return [text for n in range(0, len(texts), size) for text in translate(texts[n : n + size])]


def _race(
    rivals: list[Translate], texts: list[str], size: int, repeats: int
) -> tuple[list[list[float]], list[list[str]]]:
    """Each rival's seconds, and its translations."""
    outputs: list[list[str]] = [[] for _ in rivals]

    def turn(n: int) -> None:
        outputs[n] = _in_batches(rivals[n], texts, size)

    return take_turns([partial(turn, n) for n in range(len(rivals))], repeats), outputs


def _agreement(title: str, first: list[str], second: list[str]) -> Row:
    same = sum(a == b for a, b in zip(first, second, strict=True))
    return [title, f"{same:,} of {len(first):,}", "", f"{same / len(first):.1%}"]
