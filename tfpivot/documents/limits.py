"""What one document may hold. libxml2 also refuses XML that is nested over 256 deep."""

MAX_BYTES = 50_000_000
MAX_UNZIPPED_BYTES = 200_000_000
MAX_SEGMENTS = 200_000
# These two can be counted before anything is parsed.
MAX_LINES = 500_000
MAX_TAGS = 2_000_000
