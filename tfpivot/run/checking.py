"""What `check` finds out about a config. No TensorFlow."""

from typing import Any, NamedTuple

from tfpivot.config import Config
from tfpivot.corpus.inspection import Inspection
from tfpivot.recipe.plan import Plan, make_plan
from tfpivot.run.opening import read_for_new_run


class Account(NamedTuple):
    inspection: Inspection
    plan: Plan | None  # the papers' methods have none

    @classmethod
    def of(cls, config: Config) -> "Account":
        config, corpus, inspection, _ = read_for_new_run(config)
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
