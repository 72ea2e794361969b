"""A lexicon brought up to date by pairs that may be wrong in places: a network's, or mined ones."""

from collections.abc import Collection, Sequence

from tfpivot.alignment.agreement import Agreement
from tfpivot.alignment.lexicon import NOTHING, Entries, is_grammar
from tfpivot.alignment.units import Segmenter
from tfpivot.corpus.contents import Pair

OLD_SIGHTINGS = 3.0  # the old entry counts as so many links, and as a share of the word's uses
OLD_SHARE = 0.15
LEAST_SHARE_OF_BEST = 0.1


def reestimated(
    entries: Entries,
    source: Segmenter,
    target: Segmenter,
    pairs: Sequence[Pair],
    fixed: Collection[str] = (),
) -> Entries:
    """`fixed` words and copied ones keep their entries. No word is left out more often
    than before, so that a network's omissions are not passed on."""
    numbers: tuple[dict[str, int], dict[str, int]] = {}, {}
    sources, targets = (
        [
            [index.setdefault(unit, len(index)) for unit in segmenter.units(pair[side])]
            for pair in pairs
        ]
        for side, (segmenter, index) in enumerate(zip((source, target), numbers, strict=True))
    )
    if not all(numbers):
        return entries
    found = Agreement(sources, targets, (len(numbers[0]), len(numbers[1])))
    links, translations = found.links.tolil(), list(numbers[1])
    updated = dict(entries)
    for word, n in numbers[0].items():
        old = dict(entries.get(word, ()))
        if not old or word in fixed or list(old) == [word] or not word[0].isalnum():
            continue
        omitted = old.pop(NOTHING, 0.0)
        weight = (OLD_SIGHTINGS + OLD_SHARE * found.counts[0][n]) / max(1 - omitted, 1e-9)
        counts = {translation: weight * share for translation, share in old.items()}
        for m, count in zip(links.rows[n], links.data[n], strict=True):
            if target.count(translation := translations[m]) and translation[0].isalnum():
                counts[translation] = counts.get(translation, 0) + count
        least = LEAST_SHARE_OF_BEST * max(counts.values(), default=0)
        kept = {translation: count for translation, count in counts.items() if count > least}
        scale = (1 - omitted) / (sum(kept.values()) or 1)
        options = [(translation, float(count * scale)) for translation, count in kept.items()]
        if is_grammar(entries[word]):
            options.append((NOTHING, omitted))
        updated[word] = sorted(options, key=lambda option: -option[1])
    return updated
