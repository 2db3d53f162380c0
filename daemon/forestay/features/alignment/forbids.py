"""The parts of a constraint or rule that a machine can check: `forbids`, `within`, `requires`."""

import re
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    field_validator,
    model_validator,
)

from forestay.features.alignment import patterns
from forestay.guards.model import Patterns
from forestay.guards.patterns import split_at_commas

MAX_ENTRIES = 100
MAX_ENTRY_LENGTH = 500

# For the `forbids` argument of a tool, and for the planning prompt.
FORBIDS_HINT = (
    "Checked on each tool call, so fill it in. Globs, regexes, names, words: "
    '{"paths":["web/**"],"commands":["^git push.* (-f|--force)( |$)"],"packages":["react"],'
    '"terms":["redis"]}'
)

_MISTAKES = (
    ("commands", " && ", "spans two commands, and each is checked by itself; name one of them"),
    ("commands", r"^[^()|]*[^\\()|] \| ", "has a bare |, which means `or`; write \\| for a pipe"),
    ("commands", r"^/\^.*/[a-z]?$|^/[^/]* [^/]*/[gi]?$", "has slashes around it; leave them out"),
    ("commands", r"^Bash\(.*\)$", "is an editor's permission; write it like ^npm install"),
    (
        "commands",
        r"^\^?[\w -]+ \* ",
        "has a bare *, which only repeats the space before it; write .* for any text",
    ),
    ("paths", r"^\^|\$$|\.\*\\\.", "is a regular expression; write a glob, such as src/**/*.py"),
    ("paths", r"\w\\\w", "has backslashes between its folders; write / instead"),
    ("paths", r"(?:^|/)\.\./", "has .. in it; start at the project's root, or with / or ~"),
    ("packages", r"\w(?:@[\d^~]|[=<>~]=)", "names a version; give the package's name alone"),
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


class Requires(BaseModel):
    """Two regular expressions: `before` is held back until `passed` has passed."""

    model_config = ConfigDict(frozen=True, extra="forbid", json_schema_extra=_trim_schema)

    before: str = ""
    passed: str = ""

    def __bool__(self) -> bool:
        return bool(self.before or self.passed)


def as_meant(forbids: Forbids) -> Forbids:
    """Mend a new rule's patterns where the meaning is plain, and refuse what could never match."""
    for key, sign, reason in _MISTAKES:
        for entry in getattr(forbids, key):
            if re.search(sign, entry):
                raise ValueError(f"{entry!r} {reason}")
    lists = {name: split_at_commas(getattr(forbids, name)) for name in ("paths", "packages")}
    return (
        Forbids(**forbids.model_dump() | lists)
        if lists.items() - dict(forbids).items()
        else forbids
    )


def _checked_requires(requires: Requires) -> Requires:
    if requires and not (requires.before and requires.passed):
        raise ValueError("it needs both `before` and `passed`")
    _vetted("commands", [requires.before, requires.passed] if requires else [])
    return requires


def _vetted(key: str, entries: list[str]) -> list[str]:
    try:
        return list(getattr(as_meant(Forbids.model_validate({key: entries})), key))
    except ValidationError as error:
        raise ValueError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None


NewForbids = Annotated[Forbids, AfterValidator(as_meant)]
NewRequires = Annotated[Requires, AfterValidator(_checked_requires)]
NewWithin = Annotated[
    list[str],
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
    AfterValidator(lambda globs: _vetted("paths", globs)),
]
