"""A new plan before it has ids: as its author gives it, or drafted from a description."""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from forestay.base.ids import new_id
from forestay.core.models import CamelArguments, Text
from forestay.features.alignment.forbids import FORBIDS_HINT, NewForbids
from forestay.features.plan.model import Constraint, ConstraintType, Milestone, Phase, Plan

ExplainedForbids = Annotated[NewForbids | None, Field(description=FORBIDS_HINT)]


class NewConstraint(CamelArguments):
    type: ConstraintType
    description: Text
    rationale: str
    forbids: NewForbids | None = None

    def made(self, now: float) -> Constraint:
        return Constraint(id=new_id("c"), created_at=now, **dict(self))


class NewMilestone(CamelArguments):
    description: Text
    acceptance_criteria: list[str]

    def made(self) -> Milestone:
        return Milestone(id=new_id("m"), **dict(self))


class NewPhase(CamelArguments):
    name: Text
    objective: str
    deliverables: list[str]
    milestones: list[NewMilestone]

    def made(self) -> Phase:
        return Phase(
            id=new_id("ph"),
            name=self.name,
            objective=self.objective,
            deliverables=self.deliverables,
            milestones=[milestone.made() for milestone in self.milestones],
        )


class NewPlan(CamelArguments):
    name: Text
    vision: Text
    success_criteria: list[str]
    constraints: list[NewConstraint]
    phases: list[NewPhase]

    def made(self, now: float, own: bool) -> Plan:
        return Plan(
            id=new_id("p"),
            name=self.name,
            vision=self.vision,
            success_criteria=self.success_criteria,
            phases=[phase.made() for phase in self.phases],
            created_at=now,
            updated_at=now,
            own=own,
        )


ENOUGH = 70

ProjectType = Literal[
    "web-app", "api-service", "cli-tool", "library", "mobile-app", "desktop-app", "other"
]


class ProjectContext(CamelArguments):
    project_name: str = ""
    project_type: ProjectType | None = None
    description: str = ""
    primary_language: str = ""
    frameworks: list[str] = Field(default_factory=list)
    target_platform: list[str] = Field(default_factory=list)
    main_goal: str = ""
    target_users: str = ""
    key_features: list[str] = Field(default_factory=list)
    timeline: str = ""
    team_size: float | None = None
    technical_constraints: list[str] = Field(default_factory=list)


class Question(NamedTuple):
    key: str
    points: int
    question: str


_QUESTIONS = (
    Question("mainGoal", 20, "What is the one thing that this project must achieve?"),
    Question("projectType", 15, "Is it a web app, an API, a CLI, a library, or something else?"),
    Question("description", 15, "What does it do, in a sentence or two?"),
    Question("keyFeatures", 15, "Which features must the first version have?"),
    Question("projectName", 10, "What is the project called?"),
    Question("primaryLanguage", 10, "Which language is it written in?"),
    Question("targetUsers", 10, "Who will use it?"),
    Question("timeline", 5, "When should it be done?"),
)


def missing_topics(context: ProjectContext) -> list[Question]:
    """List the questions that the context leaves blank, the weightiest first."""
    given = context.model_dump(by_alias=True)
    return [topic for topic in _QUESTIONS if not "".join(given[topic.key] or "").strip()]


def score(missing: list[Question]) -> int:
    return 100 - sum(topic.points for topic in missing)


def draft(context: ProjectContext, folder_name: str) -> NewPlan:
    """Draft a plan from what was given. A passing score implies a goal or a description."""
    goal = context.main_goal.strip() or context.description.strip()
    features = _filled(context.key_features) or [goal]
    users, timeline = context.target_users.strip(), context.timeline.strip()
    stack = ", ".join(_filled([context.primary_language, *context.frameworks]))
    platforms = ", ".join(_filled(context.target_platform))
    vision = _sentences(goal, context.description, users and f"For {users}")
    objective = _sentences(goal, stack and f"Built with {stack}", platforms and f"On {platforms}")
    # Not validated again: two texts that are each within the limit may pass it together.
    return NewPlan.model_construct(
        name=context.project_name.strip() or folder_name,
        vision=vision,
        success_criteria=_filled([goal, timeline and f"Timeline: {timeline}"]),
        constraints=[
            NewConstraint(type="technical", description=text, rationale="Given with the project")
            for text in _filled(context.technical_constraints)
        ],
        phases=[
            NewPhase.model_construct(
                name="Key features",
                objective=objective,
                deliverables=features,
                milestones=[
                    NewMilestone(description=feature, acceptance_criteria=["Works end to end"])
                    for feature in features
                ],
            )
        ],
    )


def _filled(texts: list[str]) -> list[str]:
    return list(dict.fromkeys(text.strip() for text in texts if text.strip()))


def _sentences(*texts: str) -> str:
    return " ".join(t if t[-1] in ".!?。！？" else f"{t}." for t in _filled(list(texts)))
