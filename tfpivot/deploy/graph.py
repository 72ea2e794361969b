"""The exported graph: raw text in, translations out, with the limits enforced inside it."""

from collections.abc import Callable
from functools import partial

import tensorflow as tf

from tfpivot.config import DecodingConfig
from tfpivot.corpus.contents import Direction, signature_name
from tfpivot.data.vocabulary import Vocabularies, Vocabulary, framed, unframed
from tfpivot.decoding.searcher import Found, Searcher, Task
from tfpivot.decoding.values import SearchValues
from tfpivot.deploy.admission import admitted, require, with_costly_refused
from tfpivot.networks.network import Network
from tfpivot.text import limits
from tfpivot.text.sentences import join_sentences, normalise, split_sentences

TEXT = tf.TensorSpec([None], tf.string, name="text")
NUMBER = tf.TensorSpec([], tf.int32)

Outputs = dict[str, tf.Tensor]


def translation_graph(
    networks: dict[Direction, Network], vocabularies: Vocabularies, settings: DecodingConfig
) -> tuple[tf.Module, dict[str, tf.types.experimental.ConcreteFunction]]:
    """The module to save, and its signatures."""
    module, signatures = tf.Module(), {}
    # A graph-mode session, which TF Serving uses, loads only what the module tracks.
    module.vocabularies = [vocabularies[language] for language in vocabularies.languages]
    graphs: dict[str, _NetworkGraph] = {}
    for direction, network in networks.items():
        if network.name not in graphs:
            ends = (vocabularies[language] for language in direction)
            search = Searcher(
                network.step_decoder(), next(ends), next(ends), vocabularies.tags, settings
            )
            graphs[network.name] = _NetworkGraph(
                search, vocabularies[direction[0]], vocabularies[direction[1]], settings
            )
        best, alternatives = graphs[network.name].bound_to(vocabularies.tag(direction[1]))
        signatures[signature_name(direction)] = best.get_concrete_function()
        setattr(module, f"{signature_name(direction)}_alternatives", alternatives)
    return module, signatures


class _NetworkGraph:
    """Traced once, however many directions the network serves."""

    def __init__(
        self, search: Searcher, source: Vocabulary, target: Vocabulary, settings: DecodingConfig
    ) -> None:
        self._search, self._source, self._target, self._settings = search, source, target, settings
        self._best = tf.function(self._trace_best, [TEXT, NUMBER], autograph=False)
        self._alternatives = tf.function(
            self._trace_alternatives, [TEXT, NUMBER, NUMBER], autograph=False
        )

    def bound_to(self, tag: int) -> tuple[tf.types.experimental.PolymorphicFunction, ...]:
        return (
            tf.function(lambda text: self._best(text, tag), [TEXT], autograph=False),
            tf.function(
                lambda text, count: self._alternatives(text, tag, count),
                [TEXT, NUMBER],
                autograph=False,
            ),
        )

    def _trace_best(self, text: tf.Tensor, tag: tf.Tensor) -> Outputs:
        search = partial(self._search.best, task=Task(tag, tag, SearchValues().vector()))
        return {name: output[:, 0] for name, output in self._translate(text, search, 1).items()}

    def _trace_alternatives(self, text: tf.Tensor, tag: tf.Tensor, count: tf.Tensor) -> Outputs:
        allowed = (count >= 1) & (count <= limits.MAX_ALTERNATIVES)
        count = require(count, allowed, f"ask for 1 to {limits.MAX_ALTERNATIVES} alternatives")
        task = Task(tag, tag, SearchValues().vector())
        return self._translate(
            text, partial(self._search.alternatives, task=task, count=count), count
        )

    def _translate(
        self, text: tf.Tensor, search: Callable[[tf.Tensor], Found], count: tf.Tensor | int
    ) -> Outputs:
        text, refusals = admitted(text)
        sentences = split_sentences(normalise(text))
        text_of, text_count = sentences.value_rowids(), tf.size(text)
        ids = self._source.encode(sentences.values)
        tokens = require(
            ids.row_lengths(),
            tf.reduce_all(ids.row_lengths() <= limits.MAX_SENTENCE_TOKENS),
            f"a sentence may have at most {limits.MAX_SENTENCE_TOKENS} tokens; split it",
        )
        refusals = with_costly_refused(refusals, tokens, text_of)
        kept = tf.where(tf.gather(refusals, text_of) == "")[:, 0]
        ids, text_of = tf.gather(ids, kept), tf.gather(text_of, kept)
        found = search(framed(ids))
        texts = self._target.decode(
            unframed(tf.reshape(found.tokens, [-1, tf.shape(found.tokens)[2]]))
        )
        scores = found.scores
        return {
            "translation": join_sentences(tf.reshape(texts, [-1, count]), text_of, text_count),
            "score": tf.where(
                refusals[:, None] == "",
                tf.math.unsorted_segment_mean(scores, text_of, text_count),
                float("-inf"),
            ),
            "flags": tf.tile(refusals[:, None], [1, count]),
        }
