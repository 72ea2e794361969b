"""From read sentences to the network's translations of them, with what the flags need to know."""

from collections.abc import Mapping
from typing import NamedTuple

import tensorflow as tf

from tfpivot.config import DecodingConfig
from tfpivot.corpus.contents import Direction
from tfpivot.data.vocabulary import Vocabularies, framed, unframed
from tfpivot.decoding.searcher import VALUES, Found, Searcher, Task
from tfpivot.decoding.values import SearchValues
from tfpivot.networks.network import Network
from tfpivot.text.flagging import Inspector, Signals
from tfpivot.text.glossary import Glossary
from tfpivot.text.language import Spelling
from tfpivot.text.limits import MAX_SENTENCE_TOKENS
from tfpivot.text.processor import Reading, TextProcessor
from tfpivot.text.profile import Profile

_NUMBER = tf.TensorSpec([], tf.int32)
_IDS = tf.RaggedTensorSpec([None, None], tf.int32)
_SEARCH = [_IDS, tf.TensorSpec([None], tf.bool), Task(_NUMBER, _NUMBER, VALUES)]


class Draft(NamedTuple):
    """Each tensor is [sentences, alternatives]. A sentence with no search scores 0."""

    sentences: tf.Tensor
    scores: tf.Tensor
    cut: tf.Tensor
    signals: Signals


class _TracedSearch:
    """Traced once, however many directions the network serves."""

    def __init__(self, searcher: Searcher) -> None:
        self.searcher = searcher
        sentences = tf.TensorSpec([None], tf.string)
        self.encode = tf.function(searcher.source.encode, [sentences], autograph=False)
        self.best = tf.function(self._search, _SEARCH, autograph=False)
        self.alternatives = tf.function(self._search, [*_SEARCH, _NUMBER], autograph=False)

    def _search(
        self, ids: tf.RaggedTensor, searched: tf.Tensor, task: Task, *count: tf.Tensor
    ) -> Found:
        """With texts in place of tokens, and a blank for each sentence that is not `searched`."""
        search = self.searcher.alternatives if count else self.searcher.best
        found = search(framed(ids)[searched], task, *count)
        tokens = tf.reshape(found.tokens, [-1, tf.shape(found.tokens)[2]])
        texts = tf.reshape(self.searcher.target.decode(unframed(tokens)), tf.shape(found.scores))
        rows = tf.where(searched, tf.cumsum(tf.cast(searched, tf.int32)), 0)

        def by_sentence(part: tf.Tensor) -> tf.Tensor:
            blank = tf.zeros([1, tf.shape(part)[1]], part.dtype)
            return tf.gather(tf.concat([blank, part], 0), rows)

        return tf.nest.map_structure(by_sentence, found._replace(tokens=texts))


class SharedParts:
    """What the directions of an export have in common, with each other and with calibration."""

    def __init__(
        self,
        networks: dict[Direction, Network],
        vocabularies: Vocabularies,
        decoding: DecodingConfig,
        profiles: Mapping[str, Profile],
        spellings: Mapping[str, Spelling],
    ) -> None:
        self.vocabularies, self.profiles = vocabularies, profiles
        self.inspector = Inspector([spellings[language] for language in vocabularies.languages])
        by_name: dict[str, _TracedSearch] = {}
        for (source, target), network in networks.items():
            if network.name not in by_name:
                ends = vocabularies[source], vocabularies[target]
                searcher = Searcher(network.step_decoder(), *ends, vocabularies.tags, decoding)
                by_name[network.name] = _TracedSearch(searcher)
        self.searches = {direction: by_name[one.name] for direction, one in networks.items()}
        self._plain: dict[Direction, Drafter] = {}

    def drafter(self, direction: Direction, terms: Mapping[str, str] | None = None) -> "Drafter":
        if terms:
            return Drafter(
                self, direction, Glossary(terms, self.profiles[direction[0]].letter_marks)
            )
        if direction not in self._plain:
            self._plain[direction] = Drafter(self, direction, None)
        return self._plain[direction]


class Drafter:
    """One direction's. Its methods run in a graph or eagerly."""

    def __init__(self, parts: SharedParts, direction: Direction, glossary: Glossary | None) -> None:
        vocabularies = parts.vocabularies
        self._source, self._target = (vocabularies[language] for language in direction)
        self._tags = vocabularies.tag(direction[0]), vocabularies.tag(direction[1])
        self._languages = [vocabularies.languages.index(language) for language in direction]
        self._search, self._inspector = parts.searches[direction], parts.inspector
        source_profile, target_profile = (parts.profiles[language] for language in direction)
        self.processor = TextProcessor(
            source_profile,
            target_profile,
            count_tokens=lambda sentences: self.encode(sentences).row_lengths(),
            most_tokens=MAX_SENTENCE_TOKENS,
            with_slots=bool(self._source.slot_ids()),
            mark_terms=glossary.mark_terms if glossary else None,
        )
        self.resources = [self._source, self._target, self._inspector.models, self.processor]
        self.resources += [glossary] if glossary else []

    def encode(self, sentences: tf.Tensor) -> tf.RaggedTensor:
        return self._search.encode(sentences)

    def draft(
        self,
        reading: Reading,
        ids: tf.RaggedTensor,
        searched: tf.Tensor,
        values: SearchValues,
        count: tf.Tensor | None = None,
    ) -> Draft:
        """Searches the sentences that `searched` marks, for `count` translations or the best."""
        task = Task(*self._tags, tf.constant(values.vector()))
        if count is None:
            found = self._search.best(ids, searched, task)
        else:
            found = self._search.alternatives(ids, searched, task, count)
        sentences = self.processor.restore(found.tokens, reading)
        # As typed and as given back: words that were copied through a slot tell the most.
        signals = self._inspector.signals(
            reading.typed, sentences, found.confidence, *self._languages
        )
        return Draft(sentences, found.scores, found.cut, signals)
