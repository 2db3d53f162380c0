"""A tool call, the constraints and rules that it is checked against, and the outcome."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from forestay.shell.files import FileChange

Trigger = Literal["paths", "commands", "packages", "terms", "requires"]
Severity = Literal["warn", "ask", "error"]
Source = Literal["project", "repository", "user"]
SEVERITIES: tuple[Severity, ...] = ("warn", "ask", "error")
"""Weakest first."""


class Patterns(NamedTuple):
    """What a constraint or rule forbids: globs, regular expressions, package names and words."""

    paths: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()


class Requirement(NamedTuple):
    """Holds back the commands that match `before` until one that matches `passed` has passed."""

    before: str
    passed: str


@dataclass(frozen=True)
class Boundary:
    """A constraint or a rule."""

    id: str
    description: str
    rationale: str = ""
    kind: Literal["constraint", "rule"] = "constraint"
    severity: Severity = "warn"
    forbids: Patterns = field(default_factory=Patterns)
    within: tuple[str, ...] = ()
    requires: Requirement | None = None
    source: Source = "project"
    waived_until: float = 0

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Boundary":
        """Rebuild one from its `asdict`, after that went through JSON."""
        parts: dict[str, Any] = {
            "forbids": Patterns(*map(tuple, fields["forbids"])),
            "within": tuple(fields["within"]),
            "requires": fields["requires"] and Requirement(*fields["requires"]),
        }
        return cls(**fields | parts)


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
    root: str = ""
    """The checkout whose rule it is."""
    unsure: bool = False
    """Whether the command that it requires may have passed, for all that we know."""

    @property
    def severity(self) -> Severity:
        is_firm = self.boundary.kind == "rule" and self.trigger != "terms" and not self.unsure
        return self.boundary.severity if is_firm else "warn"

    @property
    def denies(self) -> bool:
        return self.severity == "error"


class Outcome(NamedTuple):
    """What a check found."""

    hits: list[Hit]
    """One for each boundary and target, the most severe first."""
    unchecked: list[str]
    """Why a part of the call was not checked. These quote neither the call nor a pattern."""
