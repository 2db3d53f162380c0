"""What is judged, what it is judged against, and the answers."""

from dataclasses import dataclass, field
from typing import Literal

from forestay.features.alignment.forbids import Forbids

Verdict = Literal["aligned", "off_plan", "conflict", "unsure"]
Method = Literal["heuristic", "llm"]
Trigger = Literal["paths", "commands", "packages", "terms"]


@dataclass(frozen=True)
class Boundary:
    """A constraint or a rule."""

    id: str
    description: str
    rationale: str = ""
    kind: Literal["constraint", "rule"] = "constraint"
    severity: Literal["warn", "error"] = "warn"
    forbids: Forbids = field(default_factory=Forbids)


@dataclass(frozen=True)
class PlannedWork:
    """A phase with its objective and deliverables, or a milestone with its acceptance criteria."""

    title: str
    details: tuple[str, ...] = ()


@dataclass(frozen=True)
class Outline:
    """A plan without its constraints."""

    name: str
    vision: str
    success_criteria: tuple[str, ...] = ()
    work: tuple[PlannedWork, ...] = ()


@dataclass(frozen=True)
class Proposal:
    """A task, a feature or a decision.

    `text` is what would be done. `background` is a feature's justification or a decision's
    question: it helps to find the topic, but naming something there does not propose it.
    """

    text: str
    kind: Literal["task", "feature", "decision"] = "task"
    background: str = ""


@dataclass(frozen=True)
class RuleRelevance:
    """How one constraint or rule bears on a proposal. `breach` says how it is broken, if it is."""

    boundary: Boundary
    relevance: float
    breach: str | None = None


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    score: int
    method: Method
    evidence: tuple[str, ...]
    ranked: tuple[RuleRelevance, ...]
    nearest_work: PlannedWork | None = None

    @property
    def acceptable(self) -> bool:
        """The value of `isAligned` and `inScope`."""
        return self.verdict not in ("conflict", "off_plan")

    @property
    def conflicts(self) -> tuple[RuleRelevance, ...]:
        return tuple(each for each in self.ranked if each.breach)


@dataclass(frozen=True)
class FileChange:
    """A file that a tool call writes, edits or deletes. A move is a deletion and a write."""

    path: str
    added: str = ""
    removed: str = ""
    deleted: bool = False


@dataclass(frozen=True)
class Action:
    """A tool call, whichever client made it. Relative paths start at `cwd`, else at `root`."""

    root: str
    cwd: str = ""
    changes: tuple[FileChange, ...] = ()
    shell: str = ""


@dataclass(frozen=True)
class Hit:
    """`target` is the path, command, package or term that `pattern` matched, with its file."""

    boundary: Boundary
    trigger: Trigger
    pattern: str
    target: str

    @property
    def denies(self) -> bool:
        is_error = self.boundary.kind == "rule" and self.boundary.severity == "error"
        return is_error and self.trigger != "terms"
