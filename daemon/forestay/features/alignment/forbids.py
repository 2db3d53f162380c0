"""`forbids`: the part of a constraint or rule that a machine can check."""

from typing import Any

from pydantic import BaseModel, ConfigDict, field_validator, model_validator

from forestay.features.alignment import patterns
from forestay.guards.model import Patterns

MAX_ENTRIES = 100
MAX_ENTRY_LENGTH = 500

# For the `forbids` argument of a tool, and for the planning prompt.
FORBIDS_HINT = (
    "Checked on each tool call, so fill it in. Globs, regexes, names, words: "
    '{"paths":["web/**"],"commands":["^git push.*--force"],"packages":["react"],"terms":["redis"]}'
)


def _trim_schema(schema: dict[str, Any]) -> None:
    """Every agent reads this schema several times over, so it carries the shape alone."""
    schema.pop("description", None)
    for field in schema["properties"].values():
        field.pop("default", None)


class Forbids(BaseModel):
    """Validating one tries its patterns out. Read stored ones with `Forbids.stored`."""

    model_config = ConfigDict(frozen=True, json_schema_extra=_trim_schema)

    paths: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()

    @classmethod
    def stored(cls, fields: dict[str, list[str]]) -> "Forbids":
        """Rebuild from a `model_dump()`, without repeating the checks."""
        entries: dict[str, Any] = {name: tuple(values) for name, values in fields.items()}
        return cls.model_construct(**entries)

    def patterns(self) -> Patterns:
        return Patterns(self.paths, self.commands, self.packages, self.terms)

    def __bool__(self) -> bool:
        return bool(self.paths or self.commands or self.packages or self.terms)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, fields: object) -> object:
        """A misspelt key would leave a rule that looks guarded and is not."""
        if isinstance(fields, dict) and (unknown := fields.keys() - cls.model_fields.keys()):
            raise ValueError(f"{min(unknown)!r} is not one of paths, commands, packages and terms")
        return fields

    @field_validator("*", mode="before")
    @classmethod
    def _accept_one_or_none(cls, value: object) -> object:
        if value is None:
            return ()
        return (value,) if isinstance(value, str) else value

    @field_validator("*")
    @classmethod
    def _check_sizes(cls, entries: tuple[str, ...]) -> tuple[str, ...]:
        if len(entries) > MAX_ENTRIES:
            raise ValueError(f"at most {MAX_ENTRIES} entries fit; split them over several rules")
        for entry in entries:
            if not entry.strip():
                raise ValueError("an empty entry would match everything; remove it")
            if len(entry) > MAX_ENTRY_LENGTH:
                raise ValueError(f"an entry is over {MAX_ENTRY_LENGTH} characters; shorten it")
        return tuple(dict.fromkeys(entries))

    @field_validator("paths")
    @classmethod
    def _check_globs(cls, globs: tuple[str, ...]) -> tuple[str, ...]:
        patterns.vet_globs(globs)
        return globs

    @field_validator("commands")
    @classmethod
    def _check_expressions(cls, expressions: tuple[str, ...]) -> tuple[str, ...]:
        patterns.vet_expressions(expressions)
        return expressions
