"""How each language's text is cut into the tokens that BLEU counts."""

import functools
import re
from collections.abc import Callable
from importlib.metadata import version

from sacrebleu.metrics import BLEU
from sacremoses import MosesPunctNormalizer, MosesTokenizer

_CHINESE = {"zh", "zho", "chi", "cmn", "yue", "wuu", "hak", "nan", "lzh"}
# Spaces do not mark these languages' words, and sacreBLEU's segmenters need extra packages.
_BY_CHARACTER = {
    *("ja", "jpn", "ko", "kor", "th", "tha", "lo", "lao", "km", "khm"),
    *("my", "mya", "bur", "shn", "mnw", "bo", "bod", "tib", "dz", "dzo", "ii", "iii"),
}


def sacrebleu_tokeniser(language: str) -> str:
    """The name of the sacreBLEU tokeniser that suits the language."""
    primary = _primary(language)
    if primary in _CHINESE:
        return "zh"
    return "char" if primary in _BY_CHARACTER else "13a"


@functools.cache
def paper_tokeniser(language: str) -> Callable[[str], str]:
    """Lower-cases, normalises punctuation, then tokenises: the order of Multi30K's scripts."""
    normaliser = MosesPunctNormalizer(_primary(language), perl_parity=True)
    if _has_spaces(language):
        split = functools.partial(MosesTokenizer(_primary(language)).tokenize, return_str=True)
    else:
        split = BLEU(tokenize=sacrebleu_tokeniser(language)).tokenizer

    @functools.lru_cache(maxsize=2**14)  # training scores the same references again and again
    def tokenise(text: str) -> str:
        # Moses's rule for a closing quote matches the line's newline.
        return split(normaliser.normalize(text.lower() + "\n"))

    return tokenise


def paper_tokeniser_name(language: str) -> str:
    """What `paper_tokeniser` does, for a signature."""
    if _has_spaces(language):
        return f"moses-{_primary(language)}-{version('sacremoses')}"
    return sacrebleu_tokeniser(language)


def _has_spaces(language: str) -> bool:
    return sacrebleu_tokeniser(language) == "13a"


def _primary(language: str) -> str:
    return re.split("[-_]", language)[0].lower()
