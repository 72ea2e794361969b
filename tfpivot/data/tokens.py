"""The token ids that every vocabulary reserves."""

PAD = 0
END = 1
UNKNOWN = 2
FIRST_TAG = 3  # one tag per language follows; a tag starts the decoder in that language
