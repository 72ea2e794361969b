"""Control characters that annotate text on its way through. Text is rid of its own first."""

# Each stands for one hidden span of its kind. Text with these in place of spans is a skeleton.
NUMBER = "\x01"
SMALL_NUMBER = "\x02"  # with a full stop after it, perhaps an ordinal
ADDRESS = "\x03"
PLACEHOLDER = "\x04"
TAG = "\x05"
BREAK = "\x06"  # a tag or an escape that ends a line
SYMBOL = "\x07"
NAME = "\x08"  # words to copy
TERM = "\x17"  # from a glossary
HIDDEN = "\x01-\x08\x17"  # all of them, for a character class
NUMBERS = NUMBER + SMALL_NUMBER
SET_APART = TAG + BREAK + SYMBOL  # the network reads these as words, however they were spaced

CUT = "\x0e"
POSSIBLE_CUT = "\x0f"
SEPARATOR = "\x10"
TERM_START = "\x11"
TERM_END = "\x12"
SPAN_START = "\x1a"
SPAN_END = "\x1b"
CAPITALS = "\x13"  # what stands between two of these is written in capitals
GLUE_LEFT = "\x14"  # takes away the spaces before it
GLUE_RIGHT = "\x15"
UNSPACED = "\x16"  # beside a script without spaces, which does not show where a tag leans
