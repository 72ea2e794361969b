"""What one text and one request may hold. The graph enforces these under any server."""

# A text past one of these is flagged `refused`, and its neighbours are translated.
MAX_TEXT_BYTES = 20_000
MAX_TEXT_TOKENS = 12_000
SENTENCE_TOKENS = 3  # what each sentence counts for beside its own tokens: its search must start

# A request past one of these fails. A server that merges its clients' texts gives the graph at
# most MAX_MERGED_TEXTS at once, and so many texts within their own limits reach none of them.
MAX_MERGED_TEXTS = 32
MAX_BATCH_TEXTS = 1024
MAX_REQUEST_BYTES = 1_000_000
MAX_REQUEST_TOKENS = MAX_MERGED_TEXTS * MAX_TEXT_TOKENS
MAX_ALTERNATIVES = 16

MAX_SENTENCE_TOKENS = 256  # the most that a network reads at once
