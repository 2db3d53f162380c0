"""Check plans, rules, decisions and notes that come from a file."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from forestay.base.errors import ForestayError
from forestay.base.limits import JSON_DEPTH
from forestay.base.redaction import redact

M = TypeVar("M", bound=BaseModel)


def validated(model: type[M], value: object, path: Path | str, place: str = "") -> M:
    """Read `value` as a `model`, without secrets. `place` says where in the file it is."""
    try:
        return model.model_validate(_without_secrets(value, JSON_DEPTH))
    except ValidationError as error:
        raise invalid(path, described(error, place)) from None


def invalid(path: Path | str, cause: str) -> ForestayError:
    return ForestayError("invalid", f"{path}: {cause}. Mend the file and import it again.")


def described(error: ValidationError, place: str = "") -> str:
    problem = error.errors()[0]
    place += "".join(f"[{at}]" if isinstance(at, int) else f".{at}" for at in problem["loc"])
    cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return f"`{place.lstrip('.')}`: {cause}" if place else cause


def _without_secrets(value: object, depth: int) -> object:
    if isinstance(value, list) and depth:
        return [_without_secrets(item, depth - 1) for item in value]
    if isinstance(value, dict) and depth:
        # A `forbids` pattern may describe a secret, and must stay as it is to match one.
        return {
            key: item
            if key in ("forbids", "requires", "within")
            else _without_secrets(item, depth - 1)
            for key, item in value.items()
        }
    return redact(value) if isinstance(value, str) else value
