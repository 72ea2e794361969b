"""What a translation must carry over unchanged, as patterns for both the graph and Python.

A repeat that may fail late is bounded, so that no text makes the search for spans quadratic.
"""

from tfpivot.text import marks
from tfpivot.text.characters import SPACES, UNSPACED_SCRIPTS, pictographs
from tfpivot.text.slots import ANY_SLOT

_NOT_IN_URL = (
    rf'{SPACES}{UNSPACED_SCRIPTS}<>"“”„«»`\p{{Co}}\x00-\x1f' + "\u3000-\u303f\uff00-\uff65"
)
# Without spaces, only what follows a slash can be told from the rest of the sentence.
_URL_PART = rf"[/=][{UNSPACED_SCRIPTS}]+|\([^{_NOT_IN_URL}()]*\)"
_URL = (
    r"(?:\b[A-Za-z]{2,10}://|\b(?:www|WWW)\.|\bmailto:|\b[A-Z]:\\)"
    rf"(?:{_URL_PART}|[^{_NOT_IN_URL}()])*(?:{_URL_PART}|[^{_NOT_IN_URL}\pP]|[/#_\x7d-])"
)
_PATH = rf"(?:[/?][^{_NOT_IN_URL}()]*[A-Za-z0-9/]|/)?"
_LABEL = "[A-Za-z0-9À-ÖØ-öø-ɏ-]"
_EMAIL = rf"[A-Za-z0-9À-ÖØ-öø-ɏ][A-Za-z0-9À-ÖØ-öø-ɏ._%+-]{{0,63}}@{_LABEL}+(?:\.{_LABEL}+)+"
# Also a file's name. Capitals would more often be a sentence end that lacks its space.
_DOMAIN = (
    r"\b(?:[A-Za-z0-9][A-Za-z0-9.-]{0,40}\.(?:com|org|net|edu|gov|info|COM|ORG)(?:\.[a-z]{2})?"
    r"|[a-z][a-z0-9à-öø-ʯ_-]{2,40}(?:\.[a-z0-9-]{1,20}){0,2}\.(?:[a-z]{2,3}|html|json|docx|xlsx))\b"
    + _PATH
)
_HANDLE = r"\B[@#][A-Za-z_][A-Za-z0-9À-ÖØ-öø-ɏ_]*"

_PRINTF = (
    r"%(?:[0-9]+\$|\([A-Za-z0-9_.]+\))?[-+#0]?[0-9*]{0,3}(?:\.[0-9*]{1,2})?(?:ll?|hh?|z)?"
    r"[sdifuxXeEgGcpoSr@]"
)
_BRACES = r"[$%#]?\{(?:[^{}\n]|\{(?:[^{}\n]|\{[^{}\n]*\})*\})*\}"
_PLACEHOLDER = "|".join(
    [
        r"%[A-Z_]{2,40}%|%#@[A-Za-z_]+@|%%",
        _PRINTF,
        _BRACES,
        r"\[X[0-9]+X\]",
        r"\$[A-Za-z_][A-Za-z0-9_]+\$?|\$\([A-Za-z_]+\)",
        r"\B`[^`\n]{1,80}`\B",
    ]
)
_IDENTIFIER = r"\b[A-Za-z][A-Za-z0-9]{0,30}(?:_[A-Za-z0-9]+)+"

_ATTRIBUTES = r"""(?:[ \t\n](?:[^<>"]|"[^"<]*")*)?"""
_TAG = (
    rf"</?(?:[A-Za-z][A-Za-z0-9:._-]*{_ATTRIBUTES}|[0-9]{{1,3}})/?>|<[!?][^<>]*>"
    r"|\[/?[biu]\]|\*+|__+|~~"
)
_BLOCKS = "br|hr|p|div|li|ul|ol|dd|dt|tr|td|th|table|h[1-6]|title|blockquote|option"
_BREAK = rf"</?(?i:{_BLOCKS}){_ATTRIBUTES}/?>|\\[nrtN]"
_ENTITY = r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});"

_DIGIT = "[\\p{Nd}¼-¾⅐-⅞²³¹⁰⁴-⁹₀-₉]"
_NUMBER = (
    r"(?:\B[-+−±.])?(?:[\p{Sc}%#№]|\b[A-Z]{1,5}-?)?"
    r"(?:\b0[0-9]+(?: [0-9]{2,})+"  # a telephone number
    "|\\p{Nd}{1,3}(?:[ \u00a0\u202f\u2009]\\p{Nd}{3,})+"
    rf"|{_DIGIT}+)(?:[-–.,:/'’٫٬×xT]{_DIGIT}+)*"
    rf"(?:[A-Z][A-Z0-9]{{0,8}}\b|{_PRINTF}\b|[%‰°])?"
)
_TELEPHONE = r"\B\+[0-9]+(?:[ -](?:\([0-9]+\) ?)?[0-9]+)+"
_TERM = f"{marks.TERM_START}[^{marks.TERM_END}]*{marks.TERM_END}"

PLACEHOLDER_HINT = r"[%{\[<$*_`\\~\p{Co}]"  # every placeholder, tag and slot has one


def _emoji() -> str:
    parts = "\u200d\ufe0e\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f"
    return f"[0-9#*]\ufe0f?\u20e3|[{pictographs()}][{pictographs()}{parts}]*"


def span_pattern(letter_marks: str = "") -> str:
    """Group 2 is a span. Group 1 is text to pass over, in which none may start."""
    # After a letter, a hyphen is no minus sign. `\B` sees to that for ASCII.
    passed = [rf"[^\PL\x00-\x7f{UNSPACED_SCRIPTS}][-+]"]
    if digits := "".join(filter(str.isdigit, letter_marks)):
        passed.append(rf"[\pL\pM][{digits}]+|[{digits}]\p{{Ll}}[{digits}]*")
    spans = [_URL, _EMAIL, _DOMAIN, _BREAK, _ENTITY, _emoji(), _TAG, _PLACEHOLDER, _HANDLE]
    spans += [_IDENTIFIER, _TELEPHONE, _NUMBER, ANY_SLOT, _TERM, f"[{marks.HIDDEN}]"]
    return f"({'|'.join(passed)})|({'|'.join(spans)})"


def kind_patterns() -> dict[str, str]:
    """A span is of the first kind whose pattern matches all of it, or else an address."""
    return {
        marks.SMALL_NUMBER: r"\p{Nd}{1,2}(?:\.\p{Nd}{1,2})?",
        marks.NUMBER: f"{_TELEPHONE}|{_NUMBER}",
        marks.BREAK: _BREAK,
        marks.TAG: _TAG,
        marks.SYMBOL: f"{_ENTITY}|{_emoji()}",
        marks.PLACEHOLDER: f"{_PLACEHOLDER}|{ANY_SLOT}",
        marks.TERM: _TERM,
    }
