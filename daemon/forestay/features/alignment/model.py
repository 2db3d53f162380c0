"""What is judged, what it is judged against, and the answers."""

from dataclasses import dataclass
from typing import Literal

from forestay.guards.model import Boundary

Verdict = Literal["aligned", "off_plan", "conflict", "unsure"]
Method = Literal["heuristic", "llm"]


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
