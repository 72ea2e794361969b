"""What `check` finds out about a config. No TensorFlow."""

from typing import Any, NamedTuple

from tfpivot.config import Config
from tfpivot.corpus.inspection import Inspection
from tfpivot.corpus.load import load_corpus
from tfpivot.recipe.plan import Plan, make_plan


class Account(NamedTuple):
    inspection: Inspection
    plan: Plan | None  # the papers' methods have none

    @classmethod
    def of(cls, config: Config) -> "Account":
        corpus, inspection = load_corpus(config)
        return cls(inspection, make_plan(config, corpus) if config.uses_recipe else None)

    def as_json(self) -> dict[str, Any]:
        return self.inspection.as_json() | {"plan": self.plan and self.plan.as_json()}

    def lines(self) -> list[str]:
        plan = (
            ["", "The plan, in shares of the training pairs:", *self.plan.lines()]
            if self.plan
            else []
        )
        return self.inspection.detailed_lines() + plan
