"""Reading a run's versioned JSON files."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from tfpivot.errors import UserError

Stored = TypeVar("Stored", bound=BaseModel)


def read_stored(path: Path, model: type[Stored]) -> Stored | None:
    """None if there is no such file."""
    try:
        return model.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError as error:
        if any(problem["loc"][-1:] == ("format",) for problem in error.errors()):
            raise UserError(f"{path} was written by a newer tfpivot; upgrade tfpivot") from None
        raise UserError(f"{path} is damaged; restore it from a backup, or delete it") from None
