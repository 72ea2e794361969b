"""The exported graph: raw text in; translations, scores and flags out."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import tensorflow as tf

from tfpivot.corpus.contents import Direction, signature_name
from tfpivot.decoding.values import SearchValues
from tfpivot.deploy.admission import admitted, require, with_costly_refused
from tfpivot.deploy.drafting import Draft, Drafter, SharedParts
from tfpivot.text import flagging, flags, limits
from tfpivot.text.flagging import Thresholds
from tfpivot.text.memory import Memory

TEXT = tf.TensorSpec([None], tf.string, name="text")
COUNT = tf.TensorSpec([], tf.int32)

Outputs = dict[str, tf.Tensor]


class Settings(NamedTuple):
    """What one direction has besides its network and its languages."""

    values: SearchValues
    thresholds: Thresholds
    memory: Mapping[str, str]
    glossary: Mapping[str, str]


def translation_graph(
    parts: SharedParts, settings: dict[Direction, Settings]
) -> tuple[tf.Module, dict[str, tf.types.experimental.ConcreteFunction]]:
    """The module to save, and its signatures."""
    module, signatures = tf.Module(), {}
    # A graph-mode session, which TF Serving uses, loads only what the module tracks.
    module.tracked = []
    for direction, own in settings.items():
        name = signature_name(direction)
        drafter, memory = parts.drafter(direction, own.glossary), Memory(own.memory)
        module.tracked += [*drafter.resources, memory]
        graph = _DirectionGraph(drafter, memory, own)
        signatures[name] = tf.function(graph.best, [TEXT], autograph=False).get_concrete_function()
        setattr(module, f"{name}_alternatives", _traced_now(graph.alternatives, [TEXT, COUNT]))
    return module, signatures


def _traced_now(function: Callable[..., Outputs], signature: list[tf.TensorSpec]) -> Callable:
    """What is left for saving to trace gets its own copy of every function that it calls."""
    traced = tf.function(function, signature, autograph=False).get_concrete_function()
    return tf.function(lambda text, count: traced(text, count), signature, autograph=False)


class _DirectionGraph:
    def __init__(self, drafter: Drafter, memory: Memory, settings: Settings) -> None:
        self._drafter, self._memory, self._settings = drafter, memory, settings

    def best(self, text: tf.Tensor) -> Outputs:
        return {name: output[:, 0] for name, output in self._translate(text, None).items()}

    def alternatives(self, text: tf.Tensor, count: tf.Tensor) -> Outputs:
        allowed = (count >= 1) & (count <= limits.MAX_ALTERNATIVES)
        message = f"ask for 1 to {limits.MAX_ALTERNATIVES} alternatives"
        return self._translate(text, require(count, allowed, message))

    def _translate(self, texts: tf.Tensor, count: tf.Tensor | None) -> Outputs:
        """Each output is [texts, alternatives]."""
        drafter, processor = self._drafter, self._drafter.processor
        texts, refusals = admitted(texts)
        whole_answers = self._memory.recall(texts)
        recalled = whole_answers != ""
        reading = processor.read(tf.where(recalled, "", texts))
        text_of, answers = reading.text_of, self._memory.recall(reading.typed)
        remembered = answers != ""

        searched = reading.needs_search & ~remembered
        ids = drafter.encode(tf.where(searched, reading.clean, ""))
        refusals = with_costly_refused(refusals, ids.row_lengths(), text_of)
        refused = refusals != ""
        searched &= ~tf.gather(refused, text_of)
        draft = drafter.draft(reading, ids, searched, self._settings.values, count)
        sentences = tf.where(remembered[:, None], answers[:, None], draft.sentences)
        translations = processor.join(sentences, reading)

        def in_any_sentence(marked: tf.Tensor) -> tf.Tensor:
            marks = tf.cast(marked, tf.int32)
            return tf.math.unsorted_segment_max(marks, text_of, tf.size(texts)) > 0

        warned = in_any_sentence(self._warnings(draft, searched) & ~remembered[:, None, None])
        by_flag = dict(zip(flags.WARNINGS, tf.unstack(warned, len(flags.WARNINGS), 2), strict=True))
        from_memory = recalled | in_any_sentence(remembered)
        by_flag[flags.MEMORY] = tf.broadcast_to(from_memory[:, None], tf.shape(translations))
        scores = tf.math.unsorted_segment_mean(draft.scores, text_of, tf.size(texts))
        # Without a search there is one answer, and no alternative to it.
        found = in_any_sentence(searched)[:, None] | (tf.range(tf.shape(scores)[1]) == 0)
        translations = tf.where(recalled[:, None], whole_answers[:, None], translations)
        return {
            "translation": tf.where(refused[:, None], "", translations),
            "score": tf.where(found & ~refused[:, None], scores, -math.inf),
            "flags": tf.where(refused[:, None], refusals[:, None], flagging.joined(by_flag)),
        }

    def _warnings(self, draft: Draft, searched: tf.Tensor) -> tf.Tensor:
        """[sentences, alternatives, warnings]"""
        raised = flagging.raised(draft.signals, self._settings.thresholds)
        raised[flags.LENGTH] |= draft.cut
        # A sentence with nothing for the network to read comes back as it is. That is right for
        # a name or an address, and wrong for another script.
        searched = searched[:, None]
        raised[flags.UNTRANSLATED] |= raised[flags.LANGUAGE] & ~searched
        raised[flags.UNSURE] &= searched
        raised[flags.LENGTH] &= searched
        return tf.stack([raised[flag] for flag in flags.WARNINGS], 2)
