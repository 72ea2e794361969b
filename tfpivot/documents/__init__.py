"""Drafts of whole documents. Each format gives its segments and takes their translations back."""

from tfpivot.documents.drafting import Counts, Draft, Remark, draft, draft_document
from tfpivot.documents.formats import EXTENSIONS, read
from tfpivot.documents.limits import MAX_BYTES, MAX_SEGMENTS, MAX_UNZIPPED_BYTES

__all__ = [
    "EXTENSIONS",
    "MAX_BYTES",
    "MAX_SEGMENTS",
    "MAX_UNZIPPED_BYTES",
    "Counts",
    "Draft",
    "Remark",
    "draft",
    "draft_document",
    "read",
]
