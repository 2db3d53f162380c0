"""A tool call, the constraints and rules that it is checked against, and the outcome."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from forestay.shell.files import FileChange

Trigger = Literal["paths", "commands", "packages", "terms"]


class Patterns(NamedTuple):
    """What a constraint or rule forbids: globs, regular expressions, package names and words."""

    paths: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()


@dataclass(frozen=True)
class Boundary:
    """A constraint or a rule."""

    id: str
    description: str
    rationale: str = ""
    kind: Literal["constraint", "rule"] = "constraint"
    severity: Literal["warn", "error"] = "warn"
    forbids: Patterns = field(default_factory=Patterns)


@dataclass(frozen=True)
class Action:
    """A tool call, whichever editor made it. Relative paths start at `cwd`, else at `root`."""

    root: str
    cwd: str = ""
    changes: tuple[FileChange, ...] = ()
    shell: str = ""


@dataclass(frozen=True)
class Hit:
    """A match of one pattern. `target` is the path, command, package or term, with its file."""

    boundary: Boundary
    trigger: Trigger
    pattern: str
    target: str

    @property
    def denies(self) -> bool:
        is_error = self.boundary.kind == "rule" and self.boundary.severity == "error"
        return is_error and self.trigger != "terms"


class Outcome(NamedTuple):
    """What a check found."""

    hits: list[Hit]
    """One for each boundary and target, denials first."""
    unchecked: list[str]
    """Why a part of the call was not checked. These quote neither the call nor a pattern."""
