"""What a sentence has in common with its copies. Stored fingerprints depend on these rules."""

import re
import unicodedata

SHORT_KEY = 12  # characters; in a word or two, a mark can be all that tells two meanings apart

_APOSTROPHES = "'‘’‚‛`ʹʻʼʽꞌ׳"
_ONE_APOSTROPHE = str.maketrans(dict.fromkeys(_APOSTROPHES, "'"))
_SINGLE_QUOTES = re.compile(r"(?<!\w)'(.+)'(?!\w)")
# A glottal stop, a click or a vowel's length in many Latin spellings, or a decimal separator.
_MARK_AS_LETTER = re.compile(r"('|[!?:](?=[a-z])|(?<=\d)[.,](?=\d))")


class _Letters(dict[int, int | None]):
    """A table for `str.translate` that drops punctuation, spaces and invisible characters."""

    def __missing__(self, code: int) -> int | None:
        category = unicodedata.category(chr(code))
        ignored = category[0] in "PZ" or category in ("Cc", "Cf", "Cs") or chr(code) in _APOSTROPHES
        self[code] = None if ignored else code
        return self[code]


_LETTERS = _Letters({ord("ı"): ord("i")})  # the capital of both is I


def sentence_key(sentence: str) -> str:
    """The sentence without its case, punctuation, spacing and quote marks. Symbols stay."""
    folded = unicodedata.normalize("NFKC", sentence.replace("´", "'")).casefold()
    folded = folded.replace("i\u0307", "i")  # from İ
    key = folded.translate(_LETTERS)
    if not key:
        return "".join(folded.split())
    if len(key) >= SHORT_KEY:
        return key
    unquoted = _SINGLE_QUOTES.sub(r"\1", folded.translate(_ONE_APOSTROPHE))
    pieces = _MARK_AS_LETTER.split(unquoted)
    pieces[::2] = [piece.translate(_LETTERS) for piece in pieces[::2]]
    return "".join(pieces)
