"""The parts of a brief that come from the plan, and from what agents recorded on purpose."""

from datetime import UTC, datetime
from itertools import islice

from forestay.base.text import one_line, plural, shorten
from forestay.core.scope import Scope
from forestay.features.briefing.document import disarm
from forestay.features.briefing.drift import commits_since
from forestay.features.briefing.layout import Entry, Section
from forestay.features.context.model import Session
from forestay.features.notes import handoffs
from forestay.features.notes import store as notes
from forestay.features.notes.model import Handoff
from forestay.features.plan import dependencies, focus, rule_files
from forestay.features.plan.model import Milestone, Plan
from forestay.features.plan.store import boundaries, decisions, plans
from forestay.features.projects.git_head import read_head
from forestay.guards.messages import in_short

_DECISIONS = 40
_NOTES = 5
_WHOLE_PLAN = "master-plan://current"


class DatedHandoff(Handoff):
    commits_since: int | None = None
    """None if git cannot tell, or the checkout lacks the handoff's commit."""
    current_branch: str | None = None


class PlanSections:
    def __init__(
        self, scope: Scope, session_id: str | None, subject: Session | None, last: Session | None
    ) -> None:
        """The brief describes `subject` and `last` itself, so their handoffs need not."""
        self.plan = plans.current(scope)
        self.focus = focus.focus(self.plan, session_id)
        self.all_constraints = boundaries.constraints(scope)
        self.all_rules = boundaries.rules(scope)
        self.rule_problems = rule_files.problems(scope)
        self.all_decisions = decisions.standing(scope, _DECISIONS)
        self.all_notes = list(islice(notes.notes(scope), _NOTES))
        self.all_handoffs = [_dated(scope, each) for each in handoffs.latest(scope) if each]

        self.goal = _goal(self.plan)
        self.constraints = Section(
            "constraints",
            "Constraints",
            [
                Entry(c.description, detail=c.rationale, verbatim=True, rest=_WHOLE_PLAN)
                for c in self.all_constraints
            ],
            "master-plan://constraints",
        )
        self.rules = Section(
            "rules",
            "Rules",
            [
                Entry(
                    rule.description,
                    detail=rule.rationale,
                    verbatim=True,
                    tag=in_short(boundaries.boundary(rule)),
                    rest="read_rules",
                )
                for rule in self.all_rules
            ],
            "read_rules",
        )
        self.milestones = _milestones(self.plan, self.focus, session_id)
        self.decisions = Section(
            "decisions",
            "Decisions, newest first",
            [Entry(f"{d.question} → {d.decision}", detail=d.rationale) for d in self.all_decisions],
            "review_decisions",
            decisions.count(scope, standing_only=True) - len(self.all_decisions),
        )
        self.handoffs = [
            _handoff(each, in_full=not (last and each.session == last.public_id))
            for each in self.all_handoffs
            if each.kind == "written" or not (subject and each.session == subject.public_id)
        ]
        latest = [Entry(note.content, f"{shorten(note.tag, 40)}:") for note in self.all_notes]
        unread = notes.count_notes(scope) - len(latest)
        self.notes = Section("notes", "Notes, newest first", latest, "read_scratchpad", unread)


def date(epoch: float) -> str:
    """Format a time as a date. An age would change the brief's bytes as time passes."""
    return f"{datetime.fromtimestamp(epoch, UTC):%Y-%m-%d %H:%M} UTC"


def _goal(plan: Plan | None) -> Section:
    if plan is None:
        return Section("goal", "Goal", [])
    criteria = [Entry(text, "Success:") for text in plan.success_criteria]
    return Section("goal", "Goal", [Entry(plan.vision, rest=_WHOLE_PLAN), *criteria], _WHOLE_PLAN)


def _milestones(plan: Plan | None, where: focus.Focus, session_id: str | None) -> Section:
    if plan is None:
        return Section("milestones", "Plan", [])
    progress, phase = focus.progress(plan), where.current_phase
    done = f"{progress.completed_milestones} of {plural(progress.total_milestones, 'milestone')}"
    current = focus.current_milestone(plan, session_id)
    ordered = sorted(
        where.active_milestones, key=lambda m: (m is not current, m.status != "in_progress")
    )
    waiting = dependencies.waits(plan)
    entries = [_milestone(each, session_id, waiting.get(each.id, [])) for each in ordered]
    entries = entries or [Entry(step) for step in where.next_steps]
    heading = f"Plan: {done} done"
    if phase:
        heading += f", now in the phase {shorten(one_line(phase.name), 80)}"
        entries += [Entry(phase.objective, "The phase's objective:")] if phase.objective else []
    return Section("milestones", disarm(heading), entries, _WHOLE_PLAN)


def _milestone(milestone: Milestone, session_id: str | None, awaited: list[Milestone]) -> Entry:
    state = "In progress" if milestone.status == "in_progress" else "Waiting" if awaited else "Next"
    if claim := milestone.claim:
        if focus.is_taken(milestone, session_id):
            state = f"Taken by {claim.holder}, not yours"
        elif session_id and claim.session == session_id:
            state += ", yours"
        else:
            state += f", held by {claim.holder}"
    parts = [milestone.description]
    if awaited:
        parts.append(f"Waits for {dependencies.labels(awaited)}")
    elif milestone.depends_on and milestone.status == "pending":
        parts.append("Ready: all that it depends on is done")
    parts += [f"Blocked: {'; '.join(milestone.blockers)}"] if milestone.blockers else []
    parts += [f"Note: {note}" for note in milestone.notes[-1:]]
    criteria = "; ".join(milestone.acceptance_criteria)
    return Entry(
        " | ".join(parts), f"{state} ({milestone.id}):", criteria and f"done when: {criteria}"
    )


def _dated(scope: Scope, handoff: Handoff) -> DatedHandoff:
    since = commits_since(scope.checkout.root, handoff.commit) if handoff.commit else None
    branch = read_head(scope.checkout.root).branch
    return DatedHandoff(**dict(handoff), commits_since=since, current_branch=branch)


def _handoff(handoff: DatedHandoff, *, in_full: bool) -> Section:
    facts = [date(handoff.timestamp)]
    facts += [f"by {handoff.client}"] if handoff.client else []
    facts += [f"on {handoff.branch}"] if handoff.branch else []
    facts += [f"at {handoff.commit[:7]}"] if handoff.commit else []
    if handoff.commits_since is not None:
        facts.append(f"{plural(handoff.commits_since, 'commit')} since")
    if handoff.branch and handoff.current_branch != handoff.branch:
        facts.append(f"but this checkout is on {handoff.current_branch or 'no branch'}")
    summary = [handoff.summary] if handoff.kind == "written" else handoff.summary.splitlines()
    broken = [Entry(text, "Broken:") for text in handoff.broken_features]
    steps = [Entry(text, "Next:") for text in handoff.next_steps]
    # The first of each kind leads, so that a long list of one cannot hide the other.
    entries = [Entry(text, rest="read_handoff") for text in summary] + broken[:1] + steps[:3]
    name = "Handoff" if handoff.kind == "written" else "Automatic handoff"
    heading = f"{name} ({', '.join(facts)})"
    if not in_full and handoff.kind == "automatic":
        return Section("automatic handoff lines", heading, entries[:1])
    return Section(
        f"{name.lower()} lines", heading, entries + broken[1:] + steps[3:], "read_handoff"
    )
