"""Defines a plan and its records, in the shape that tools return and that exports keep."""

from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo, ValidatorFunctionWrapHandler, WrapValidator

from forestay.core.models import CamelResult, Moment, Omissible, Record
from forestay.features.alignment.forbids import Forbids, Requires
from forestay.guards.model import Severity, Source

MilestoneStatus = Literal["pending", "in_progress", "completed"]
PhaseStatus = Literal["pending", "active", "completed"]
ConstraintType = Literal["scope", "technical", "time", "complexity"]
Impact = Literal["low", "medium", "high"]
ChangeKind = Literal["plan", "progress", "constraint", "rule", "decision", "reset"]

FROM_STORE = {"vetted": True}
"""The validation context for our own rows, whose patterns were tried out when they were added."""


def _vet_once(value: object, vet: ValidatorFunctionWrapHandler, info: ValidationInfo) -> object:
    if info.context == FROM_STORE and isinstance(value, dict):
        return Forbids.stored(value)
    return vet(value) or None


_Forbids = Annotated[Omissible[Forbids], WrapValidator(_vet_once)]


class Claim(CamelResult):
    agent: Omissible[str] = None
    client: Omissible[str] = None
    session: Omissible[str] = None
    claimed_at: Moment
    expires_at: Moment

    @property
    def holder(self) -> str:
        """Name the holder, as in `alice (codex, session s-123)`."""
        session = self.session and f"session {self.session}"
        name, *details = filter(None, (self.agent, self.client, session))
        return f"{name} ({', '.join(details)})" if details else name


class Milestone(Record):
    description: str
    acceptance_criteria: list[str] = Field(default_factory=list)
    depends_on: list[str] = Field(default_factory=list)
    """The ids of the milestones that come first, finished or not."""
    status: MilestoneStatus = "pending"
    blockers: list[str] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)
    """Oldest first."""
    updated_at: Omissible[Moment] = None
    completed_at: Omissible[Moment] = None
    claim: Omissible[Claim] = None
    """Filled in when the plan is read, unless it has expired."""


class Phase(Record):
    name: str
    objective: str = ""
    deliverables: list[str] = Field(default_factory=list)
    status: PhaseStatus = "pending"
    milestones: list[Milestone] = Field(default_factory=list)
    started_at: Omissible[Moment] = None
    completed_at: Omissible[Moment] = None


class Plan(Record):
    name: str
    vision: str
    success_criteria: list[str] = Field(default_factory=list)
    phases: list[Phase] = Field(default_factory=list)
    created_at: Moment
    updated_at: Moment
    own: Annotated[bool, Field(exclude=True)] = False
    """True if it belongs to one worktree and not to the whole project."""

    @property
    def milestones(self) -> list[Milestone]:
        return [milestone for phase in self.phases for milestone in phase.milestones]


class Progress(CamelResult):
    total_phases: int = 0
    completed_phases: int = 0
    total_milestones: int = 0
    completed_milestones: int = 0
    progress_percentage: int = 0
    last_updated: Moment | None = None


class Constraint(Record):
    type: ConstraintType
    description: str
    rationale: str = ""
    forbids: _Forbids = None
    created_at: Moment
    plan_id: Omissible[str] = None
    """The plan that it came with. Without one, it outlasts a change of plan."""


class Rule(Record):
    description: str
    rationale: str = ""
    severity: Severity
    forbids: _Forbids = None
    within: list[str] = Field(default_factory=list, exclude_if=lambda globs: not globs)
    requires: Omissible[Requires] = None
    created_at: Moment
    source: Source = "project"
    waived_until: Omissible[Moment] = None


class Decision(Record):
    timestamp: Moment
    question: str
    decision: str
    rationale: str = ""
    alignment_check: bool = True
    """False if it conflicted with a constraint or rule when it was logged."""
    impact: Impact
    context: Omissible[str] = None
    supersedes: Omissible[str] = None
    superseded_by: Omissible[str] = None


class Snapshot(CamelResult):
    """The contents of an archive."""

    plan: Plan | None = None
    constraints: list[Constraint] = Field(default_factory=list)
    decisions: list[Decision] = Field(default_factory=list)


class Archive(Record):
    archived_at: Moment
    reason: str
    project_name: str
    total_decisions: int
    completion_percentage: int
    checkout: Omissible[str] = None
    """The folder whose plan it was. Older and imported archives may not say."""


class Change(Record):
    """A one-line record of a change to the plan. One with a `reason` is an amendment."""

    timestamp: Moment
    kind: ChangeKind
    item_id: str
    text: str
    reason: Omissible[str] = None
    before: Omissible[dict[str, Any]] = None
    """The amended fields as they were. An addition has none."""
    after: Omissible[dict[str, Any]] = None
    """The amended fields as they became. A retirement has none."""
    client: Omissible[str] = None
    session: Omissible[str] = None
