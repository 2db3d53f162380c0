"""Parses a client's arguments into an operation's model, with errors that an agent can act on."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from forestay.base.errors import ForestayError
from forestay.base.limits import ARGUMENT_VALUES
from forestay.base.redaction import redact
from forestay.core.models import Arguments
from forestay.core.operation import Effect, Operation

_LISTED_PROBLEMS = 5


def parse_arguments(operation: Operation, given: Mapping[str, Any]) -> tuple[Arguments, list[str]]:
    """Return the arguments, and the public names of those from which a secret was redacted."""
    _check_count(given)
    try:
        parsed = operation.arguments.model_validate(dict(given))
    except ValidationError as error:
        problems = "; ".join(map(_described, error.errors()[:_LISTED_PROBLEMS]))
        raise ForestayError(
            "invalid", f"Bad arguments for {operation.name}: {problems}. Correct them and retry."
        ) from None
    if not operation.tool or operation.effect is Effect.READ:
        return parsed, []
    clean, fields = _without_secrets(parsed), operation.arguments.model_fields
    changed = (name for name, value in clean if value != getattr(parsed, name))
    return clean, [fields[name].alias or name for name in changed]


def _check_count(given: Mapping[str, Any]) -> None:
    """Refuse too many values, since pydantic's errors for them could take a gigabyte."""
    values = list(given.values())
    for value in values:
        if isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value
            if len(values) > ARGUMENT_VALUES:
                raise ForestayError(
                    "too_large",
                    f"The arguments hold over {ARGUMENT_VALUES:,} values. Send shorter lists.",
                )


def _described(problem: ErrorDetails) -> str:
    place = "".join(f"[{at}]" if isinstance(at, int) else f".{at}" for at in problem["loc"])
    if problem["type"] == "missing":
        what = "is required"
    elif problem["type"] == "string_pattern_mismatch" and not problem["input"].strip():
        what = "must not be blank"
    elif problem["type"] == "model_type":
        what = "should be an object"
    else:
        what = (
            problem["msg"]
            .removeprefix("Value error, ")
            .removeprefix("Input ")
            .removeprefix("String ")
            .rstrip(".")
        )
    return f"`{place.lstrip('.')}` {what}" if place else what


def _without_secrets(arguments: Arguments) -> Arguments:
    """Redact secrets from a write's arguments. Messages are redacted later, when recorded."""

    def cleaned(value: object) -> object:
        if isinstance(value, Arguments):
            return _without_secrets(value)
        if isinstance(value, list):
            return [cleaned(item) for item in value]
        return redact(value) if type(value) is str else value

    # A `forbids` pattern may well describe a secret, and must stay as it is to match one.
    exempt = arguments.long_fields | {"forbids", "requires", "within"}
    if not (fields := arguments.model_fields_set - exempt):
        return arguments
    return arguments.model_copy(update={name: cleaned(getattr(arguments, name)) for name in fields})
