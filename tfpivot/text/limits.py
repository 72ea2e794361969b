"""What one request may hold. The graph enforces these, so they hold under any server."""

MAX_BATCH_TEXTS = 1024
MAX_TEXT_BYTES = 20_000
MAX_REQUEST_BYTES = 1_000_000  # all texts together
MAX_REQUEST_SENTENCES = 10_000
MAX_SENTENCE_TOKENS = 256
MAX_ALTERNATIVES = 16
