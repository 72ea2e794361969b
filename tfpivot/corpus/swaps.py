"""Text that seems to be in another language than the config says."""

from collections.abc import Sequence

import pycld2

from tfpivot.corpus.languages import matches
from tfpivot.corpus.parts import Part

SAMPLE_ROWS = 300
LEAST_SHARED_WORDS = 0.3

_DETECTABLE = [code for name, code in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES]


def warn_of_swaps(parts: Sequence[Part]) -> None:
    parts = [part for part in parts if part.rows]
    samples = [part.sample(SAMPLE_ROWS) for part in parts]
    languages = {language for sample in samples for language in sample}
    for part, sample in zip(parts, samples, strict=True):
        if len(sample) == 2:
            if _swapped(sample, [other for other in samples if other is not sample]):
                part.report.warnings.append(
                    f"the columns look swapped; the first should be {part.languages[0]}. If it is "
                    "not, reverse the order of the languages"
                )
        else:
            ((language, text),) = sample.items()
            found = _detect(text)
            if (
                not matches(found, language)
                and any(matches(found, other) for other in languages)
                and any(matches(code, language) for code in _DETECTABLE)
            ):
                part.report.warnings.append(f"the text looks like {found}, not {language}")


def _detect(text: str) -> str:
    """The language's code, or "" when unsure."""
    reliable, _, guesses = pycld2.detect("".join(filter(str.isprintable, text)), isPlainText=True)
    return guesses[0][1] if reliable else ""


def _swapped(sample: dict[str, str], others: list[dict[str, str]]) -> bool:
    first, second = sample
    found = {language: _detect(text) for language, text in sample.items()}
    if any(matches(found[language], language) for language in sample):
        return False
    if matches(found[first], second) or matches(found[second], first):
        return True
    # Languages that the detector does not know are compared with the config's other files.
    straight = _shared(sample[first], first, others) + _shared(sample[second], second, others)
    crossed = _shared(sample[first], second, others) + _shared(sample[second], first, others)
    return crossed > max(2 * straight, LEAST_SHARED_WORDS)


def _shared(text: str, language: str, others: list[dict[str, str]]) -> float:
    known = {word for other in others for word in other.get(language, "").casefold().split()}
    words = text.casefold().split()
    return sum(word in known for word in words) / max(1, len(words))
