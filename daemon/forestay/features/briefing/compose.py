"""Puts a brief together: which sections it has, and which of them get room first."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from forestay.base.limits import BYTES_PER_TOKEN, INJECTION_CHARS
from forestay.base.text import one_line, shorten
from forestay.core.scope import Scope
from forestay.features.briefing import store, work_sections
from forestay.features.briefing.conversation_sections import ConversationSections
from forestay.features.briefing.focus import CurrentFocus, current_focus
from forestay.features.briefing.history import History
from forestay.features.briefing.layout import Entry, Page, Section
from forestay.features.briefing.names import names_in_use
from forestay.features.briefing.paths import working_folder
from forestay.features.briefing.plan_sections import PlanSections
from forestay.features.briefing.work import (
    Work,
    is_substantial,
    last_substantial,
    peer,
    read_work,
    sessions_in_use,
)
from forestay.features.briefing.work_sections import WorkSections
from forestay.features.context.model import Session
from forestay.features.context.store import sessions

INJECTED_BYTES = INJECTION_CHARS - 100
"""Leaves a hook room to wrap the text."""

NOTHING_YET = "Nothing is recorded here yet. Add a rule, log a decision or make a plan."

_MOST_NAMES_BYTES = 3_500
# Past this, a prompt is mostly a document, and waits until the state of the work has had its share.
_LONG_PROMPT = 1_500


@dataclass(frozen=True)
class Brief:
    text: str
    empty: bool
    revision: int
    expires_at: float
    """When time alone changes it, because a claim or a waiver ends, or a session goes idle."""
    alerts: list[str]
    recorded: PlanSections
    session: Session | None
    """The session whose work it leads with."""
    context: str
    """The part of `text` that is about sessions."""
    omitted: dict[str, int]

    @cached_property
    def focus(self) -> CurrentFocus:
        alerts = self.alerts + self.recorded.rule_problems
        return current_focus(self.recorded, self.session, self.context, alerts, self.omitted)


def compose(
    scope: Scope,
    session: Session | None,
    *,
    lead: Sequence[str] = (),
    most: float = INJECTED_BYTES,
    for_handover: bool = False,
) -> Brief:
    """Compose the brief for `session`, or for anyone. `lead` comes first.

    A rule or a constraint that it quotes, as `Label: text`, is not repeated below.
    A brief `for_handover` leaves out what the conversation after it says at length.
    """
    in_use = sessions_in_use(scope)
    subject = session or next(iter(in_use), None)
    others = [other for other in in_use if subject and other.id != subject.id]
    if for_handover:
        others = []
    last = None if for_handover else _session_to_recall(scope, subject, others)
    budget = int(min(scope.settings.brief_tokens * BYTES_PER_TOKEN - 1, most))

    recorded = PlanSections(scope, session and session.public_id, subject, last)
    work = read_work(scope, subject, others) if subject else Work()
    folder = working_folder((path for m in work.recent for path in m.paths), scope.checkout.root)
    said, state = ConversationSections(work, budget * 3 // 4), WorkSections(work, folder)
    if for_handover:
        said.earlier.entries = said.reports.entries = []
    history, alerts = History(scope, last), store.alerts(scope.tx)
    opening = Section(
        "opening",
        "",
        [Entry(text, bare=True) for text in (*lead, *alerts, *recorded.rule_problems)],
    )
    whose = Section("whose", "", [work_sections.whose(subject)] if subject and not session else [])
    if work.resumed_from:
        whose.entries = [*whose.entries, work_sections.resumed(work.resumed_from)]
    peers, names = _peers(scope, subject, others), Section("names", "Exact names in use", [])

    before = [opening, recorded.goal, recorded.constraints, recorded.rules, recorded.milestones]
    context = [whose, *_reading_order(said, state), peers, *history.sections, names]
    after = [*recorded.handoffs, recorded.decisions, recorded.notes]
    page = Page(_title(scope, recorded), [*before, *context, *after], budget)
    page.fit(opening, budget, 0.7)
    if lead:
        _drop_repeats(opening.render(), [recorded.constraints, recorded.rules])
    _fit_rules(page, recorded)
    page.fit(whose, 400)
    _fit_the_users_words(page, recorded, said, state)
    page.fit(peers, 240, 0.1)
    history.fit(page)
    _fit_the_rest(page, recorded, said, state)
    _fit_generously(page, [*before[1:], state.pins, *after], reserved=min(work.size, budget // 3))
    if work.size and not for_handover:
        room = min(page.room - len(names.heading) - 8, _MOST_NAMES_BYTES)
        listed = names_in_use(work.recent, folder, page.render(), room)
        names.entries = [Entry(listed, bare=True)] if listed else []
        page.fit(names, budget)
    page.fit(said.earlier, budget, detail=True)
    _fit_generously(
        page, [said.request, said.plan, said.reports, state.files, *before, *context, *after]
    )

    empty = not any(section.entries for section in page.sections)
    return Brief(
        text=page.render() + (f"\n\n{NOTHING_YET}" if empty else ""),
        empty=empty,
        revision=scope.revision,
        expires_at=_expiry(scope, recorded, others),
        alerts=alerts,
        recorded=recorded,
        session=subject,
        context="\n\n".join(filter(None, map(Section.render, context))),
        omitted=page.omitted(),
    )


def _title(scope: Scope, recorded: PlanSections) -> str:
    name = recorded.plan.name if recorded.plan else scope.checkout.project_root.name
    return f"# Forestay brief: {shorten(one_line(name), 80)}"


def _session_to_recall(
    scope: Scope, subject: Session | None, others: list[Session]
) -> Session | None:
    """Choose the earlier session that a new one is told about, until it has work of its own."""
    if subject is None or subject.parent_id or is_substantial(scope, subject):
        return None
    idle = (each for each in others if not work_sections.is_at_work(scope, each))
    worth_telling = (each for each in idle if each.prompts or each.checkpoints)
    return last_substantial(scope, subject) or next(worth_telling, None)


def _reading_order(said: ConversationSections, state: WorkSections) -> list[Section]:
    return [
        said.request,
        said.plan,
        said.choices,
        said.earlier,
        state.pins,
        state.checkpoints,
        said.summary,
        said.reports,
        state.todo,
        state.failing,
        state.files,
        state.dropped,
        state.unverified,
        state.subagents,
    ]


def _peers(scope: Scope, subject: Session | None, others: list[Session]) -> Section:
    """List the sessions that are at work, or for a subagent its parent."""
    if subject and subject.parent_id:
        shown = [sessions.get(scope.tx, subject.parent_id)]
    else:
        shown = [other for other in others if work_sections.is_at_work(scope, other)]
    peers = [peer(scope, other) for other in shown]
    return work_sections.peers_section(scope, peers, subject and subject.parent_id)


def _drop_repeats(said: str, sections: list[Section]) -> None:
    """Only an item that is quoted whole counts, and not one that is part of a longer one."""
    for section in sections:
        section.entries = [e for e in section.entries if f": {e.text}\n" not in f"{said}\n"]


def _fit_rules(page: Page, recorded: PlanSections) -> None:
    """Give constraints and rules all but a foothold for the task in hand."""
    page.reserved = page.budget // 6
    # Short forms first, so that neither a long rule nor a long list crowds out the others.
    binding = (recorded.constraints, recorded.rules)
    for share, section in product((0.35, 1), binding):
        page.fit(section, 400, share)
    for section in binding:
        page.fit(section, page.budget // 4, only_whole=True)
    page.reserved = 0


def _fit_the_users_words(
    page: Page, recorded: PlanSections, said: ConversationSections, state: WorkSections
) -> None:
    """Give the user's words the room, apart from a foothold for where the work stands."""
    budget = page.budget
    page.fit(said.request, 400, 0.2)
    page.fit(recorded.milestones, 300, count=1)
    page.fit(recorded.goal, 400, count=1)
    page.fit(said.request, budget * 3 // 4, count=1, only_whole=True)
    page.fit(said.request, budget * 2 // 5, count=1)
    page.fit(said.request, budget // 4, 0.6)
    page.fit_evenly(said.choices, 0.2)
    page.fit(said.plan, budget // 4)
    if said.lacks_request:
        page.fit(said.summary, budget // 5)

    page.fit(said.reports, budget // 10, count=1)
    page.fit(said.reports, 300, 0.12)
    page.fit(state.todo, 140, 0.04)
    page.fit(state.failing, 300, 0.06, count=1)
    page.fit(state.files, 200, 0.03)
    page.fit(state.pins, 400, 0.06)
    page.fit(state.subagents, 120, 0.04)
    for section in (*recorded.handoffs, recorded.decisions):
        page.fit(section, 240, 0.04)
    page.fit_evenly(said.earlier, most=_LONG_PROMPT)


def _fit_the_rest(
    page: Page, recorded: PlanSections, said: ConversationSections, state: WorkSections
) -> None:
    """Give each section a fair share, most needed first."""
    page.fit(said.reports, page.budget // 5, count=1)
    page.fit(state.todo, 200, 0.12)
    page.fit(state.failing, 650, 0.1, count=2)
    page.fit(state.files, 200, 0.08)
    page.fit(state.subagents, 120, 0.08)
    page.fit(state.pins, 400, 0.15)
    for handoff in recorded.handoffs:
        page.fit(handoff, 500, 0.15)
    page.fit(recorded.milestones, 300, 0.15, detail=True)
    page.fit(recorded.decisions, 240, 0.12)
    page.fit(state.checkpoints, 700, 0.1)
    page.fit(said.reports, 400, 0.25)
    page.fit(said.reports, page.budget // 4, 0.4)
    page.fit(said.summary, page.budget // 6)
    page.fit_evenly(said.earlier, 0.5)
    page.fit(state.dropped, 200, 0.05)
    page.fit(state.unverified, 200, 0.05)
    page.fit(recorded.goal, 400, 0.1)
    for section in (recorded.constraints, recorded.rules):
        page.fit(section, page.budget // 4, 0.25, detail=True)


def _fit_generously(page: Page, wishes: list[Section], reserved: int = 0) -> None:
    """Hand out the room that nothing else needs."""
    page.reserved = reserved
    for each, share in ((600, 0.25), (page.budget * 3 // 4, 1)):
        for section in wishes:
            page.fit(section, each, share)
            page.fit(section, each, share, detail=True)
    page.reserved = 0


def _expiry(scope: Scope, recorded: PlanSections, others: list[Session]) -> float:
    milestones = recorded.plan.milestones if recorded.plan else []
    times = [milestone.claim.expires_at for milestone in milestones if milestone.claim]
    times += [rule.waived_until for rule in recorded.all_rules if rule.waived_until]
    times += [work_sections.idle_at(scope, other) for other in others]
    return min((time for time in times if time > scope.now), default=math.inf)
