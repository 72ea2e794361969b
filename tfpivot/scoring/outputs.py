"""A model's translations of one set of sentences, and which of them may be scored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Literal, Self

from tfpivot.corpus.contents import Direction
from tfpivot.deploy.translation import Translation
from tfpivot.text import flags

# "dev" may have chosen the checkpoint. The last two have no references.
Split = Literal["test", "dev", "unpaired", "training"]

_REMARKS = {
    "flagged": "flagged",
    "refused": "refused and scored as empty",
    "seen": "more left out as seen in training",
    "from_memory": "more left out as answered from the memory",
}


@dataclass
class Outputs:
    direction: Direction
    split: Split
    sources: list[str]
    translations: list[Translation]
    references: list[str] | None = None
    round_trips: list[Translation] | None = None  # the translations, translated back
    picture_match: float | None = None  # see signs.PictureCheck
    from_memory: int = 0  # sentences that were left out

    @property
    def hypotheses(self) -> list[str]:
        return [translation.text for translation in self.translations]

    def remembered(self) -> list[bool]:
        """For each sentence, whether the memory gave any of the answer, there or back."""
        answers = zip(self.translations, self.round_trips or self.translations, strict=True)
        return [flags.MEMORY in there.flags + back.flags for there, back in answers]

    def without(self, remembered: Sequence[bool]) -> Self:
        kept = [not hit for hit in remembered]
        return replace(
            self,
            sources=list(compress(self.sources, kept)),
            translations=list(compress(self.translations, kept)),
            references=self.references and list(compress(self.references, kept)),
            round_trips=self.round_trips and list(compress(self.round_trips, kept)),
            from_memory=self.from_memory + kept.count(False),
        )

    @property
    def refused(self) -> list[int]:
        return [n for n, one in enumerate(self.translations) if one.refusal]

    @property
    def flagged(self) -> list[int]:
        return [n for n, one in enumerate(self.translations) if flags.warnings(one.flags)]

    @property
    def unflagged(self) -> list[int]:
        return sorted(set(range(len(self.sources))).difference(self.refused, self.flagged))

    def counts(self) -> dict[str, int]:
        return {
            "refused": len(self.refused),
            "flagged": len(self.flagged),
            "from_memory": self.from_memory,
        }


def describe_counts(scores: dict[str, Any]) -> str:
    """How many sentences some scores stand for, and what became of the others."""
    remarks = [f"{scores[key]:,} {remark}" for key, remark in _REMARKS.items() if scores.get(key)]
    return ", ".join([f"{scores['sentences']:,} sentences", *remarks])
