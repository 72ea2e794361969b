"""How each language's text is cut into the tokens that BLEU counts."""

import functools
import re
from collections.abc import Callable
from importlib.metadata import version

import regex
from sacrebleu.metrics import BLEU
from sacremoses import MosesPunctNormalizer, MosesTokenizer
from sacremoses.corpus import NonbreakingPrefixes

_CHINESE = {"zh", "zho", "chi", "cmn", "yue", "wuu", "hak", "nan", "lzh"}
# Spaces do not mark these languages' words, and sacreBLEU's segmenters need extra packages.
_BY_CHARACTER = {
    *("ja", "jpn", "ko", "kor", "th", "tha", "lo", "lao", "km", "khm"),
    *("my", "mya", "bur", "shn", "mnw", "bo", "bod", "tib", "dz", "dzo", "ii", "iii"),
}


class _WholeWordMoses(MosesTokenizer):
    """Moses goes by an old list of letters, and makes a token of every other letter and mark.
    That turns BLEU into a far higher score over characters, so this goes by Unicode."""

    PAD_NOT_ISALNUM = regex.compile(r"([^\p{Alpha}\p{M}\p{Nd}\p{Join_Control}\s.'`,-])"), r" \1 "

    def __init__(self, language: str) -> None:
        super().__init__(language)
        if not _moses_knows(language):
            # The apostrophe may be a letter, so it stays in its word, as in sacreBLEU's tokens.
            self.NON_SPECIFIC_APOSTROPHE = regex.compile("'"), "'"

    def islower(self, text: str) -> bool:
        return text.islower()

    def isanyalpha(self, text: str) -> bool:
        return any(map(str.isalpha, text))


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
        split = functools.partial(_WholeWordMoses(_primary(language)).tokenize, return_str=True)
    else:
        split = BLEU(tokenize=sacrebleu_tokeniser(language)).tokenizer

    @functools.lru_cache(maxsize=2**14)  # training scores the same references again and again
    def tokenise(text: str) -> str:
        # Moses's rule for a closing quote matches the line's newline.
        return split(normaliser.normalize(text.lower() + "\n"))

    return tokenise


def paper_tokeniser_name(language: str) -> str:
    """What `paper_tokeniser` does, for a signature."""
    if not _has_spaces(language):
        return sacrebleu_tokeniser(language)
    kept = "+unicode-letters" if _moses_knows(language) else "+unicode-letters+apostrophes"
    return f"moses-{_primary(language)}-{version('sacremoses')}{kept}"


def _moses_knows(language: str) -> bool:
    return _primary(language) in NonbreakingPrefixes().available_langs.values()


def _has_spaces(language: str) -> bool:
    return sacrebleu_tokeniser(language) == "13a"


def _primary(language: str) -> str:
    return re.split("[-_]", language)[0].lower()
