"""The parts of a brief that quote the conversation: the user's words first, then the agent's."""

from collections.abc import Iterator
from dataclasses import replace

from forestay.base.pastes import without_pastes
from forestay.base.text import byte_length, one_line, shorten
from forestay.features.briefing import prose
from forestay.features.briefing.conversation import LEADING, Conversation
from forestay.features.briefing.layout import Entry, Section
from forestay.features.briefing.work import Work
from forestay.features.context import rules
from forestay.features.context.model import Checkpoint, Message

_ORIGINS = {"refusal": "Refusing a call:", "queued": "While the agent worked:"}
_CHOOSING_LETTERS, _CHOICES_ALWAYS_EXPLAINED = 40, 2
_QUOTED_REQUEST = 80
# A shorter message in the middle of a turn is about the next call, and is soon out of date.
_REPORT_BYTES, _FRESH_MESSAGES = 160, 6


class ConversationSections:
    def __init__(self, work: Work, longest_request: int) -> None:
        said = work.conversation
        self.request = Section(
            "request",
            "Task from the parent agent" if work.is_subagent else "Request in hand",
            list(_in_hand(said, longest_request))[::-1],
            backwards=True,
        )
        self.plan = _plan(said)
        summaries = [m for m in work.recent if m.kind == "summary" and not m.cut_id and m.content]
        self.summary = Section(
            "summary",
            "From the editor's last summary",
            [
                Entry(prose.state_of_work(m.content), verbatim=True, rest=fetch(m))
                for m in summaries[:1]
            ],
        )
        self.lacks_request = not (said.in_hand or said.plan)
        self.choices = Section(
            "choices",
            "What the user chose when asked",
            [Entry(m.content, verbatim=True) for m in said.choices],
            "context_get",
        )
        self.earlier = Section(
            "earlier requests",
            "The user's earlier words, oldest first",
            list(_earlier(said)),
            "context_get",
            said.unread,
        )
        self.reports = Section(
            "reports",
            "What the agent last said, oldest first",
            list(_reports(work)),
            backwards=True,
        )


def fetch(message: Message | Checkpoint) -> str:
    return f"context_get {message.public_id}"


def _in_hand(said: Conversation, longest: int) -> Iterator[Entry]:
    offers = dict(said.offers)
    for at, message in enumerate(said.in_hand, 1):
        if said.plan and message.id == said.plan.id:
            continue
        text, label = message.content, _ORIGINS.get(message.action, "")
        if message.kind == "answer":
            text, label = prose.without_code(text), "The agent said:"
        elif at < len(said.in_hand):
            text, label = without_pastes(text), label or "The user asked:"
        elif at > 1:
            label = f"Then the user, {label.lower()}" if label else "Then the user:"
        elif byte_length(text) > longest:
            text = without_pastes(text, f"[pasted text: {fetch(message)}]")
        entry = Entry(text, label, verbatim=True, rest=fetch(message))
        if offer := offers.get(message.id):
            entry = _explained(entry, offer, always=at <= LEADING or prose.asks(offer.content))
        yield entry


def _explained(reply: Entry, offer: Message, *, always: bool) -> Entry:
    """Add what a reply answers, `always` or else when there is room."""
    note = f"in reply to: {prose.part_answered(offer.content, reply.text)}"
    return replace(reply, tag=note) if always else replace(reply, detail=note)


def _plan(said: Conversation) -> Section:
    if (plan := said.plan) is None:
        return Section("plan", "Plan", [])
    own = [each for each in said.prompts if each.session_id == plan.session_id]
    before = [each for each in own if each.position < plan.position]
    if not before:
        heading = "The plan that the user approved to open this session"
    elif before[-1] is said.prompts[-1]:
        heading = "The plan that the user approved after that request"
    else:
        request = shorten(one_line(before[-1].content), _QUOTED_REQUEST)
        heading = f'The plan that the user approved earlier, after "{request}"'
    entry = Entry(prose.without_code(plan.content), verbatim=True, rest=fetch(plan))
    if not said.in_hand:
        return Section("plan", "Request in hand", [replace(entry, label=f"{heading}:")])
    return Section("plan", "Approved plan", [replace(entry, label=f"{heading}:")])


def _earlier(said: Conversation) -> Iterator[Entry]:
    offers = dict(said.offers)
    prompts = {each.content: each for each in said.earlier}.values()
    # "Option A" says nothing without A, so the latest such replies never come alone.
    choosing = [
        each
        for each in prompts
        if each.id in offers
        and not prose.is_longer(each.content, _CHOOSING_LETTERS)
        and prose.asks(offers[each.id].content)
    ][-_CHOICES_ALWAYS_EXPLAINED:]
    for message in prompts:
        entry = Entry(
            without_pastes(message.content), _ORIGINS.get(message.action, ""), verbatim=True
        )
        if offer := offers.get(message.id):
            entry = _explained(entry, offer, always=message in choosing)
        yield entry


def _reports(work: Work) -> Iterator[Entry]:
    """Yield the agent's messages, newest first, without the short ones in the middle of a turn."""
    in_hand, plan = work.conversation.in_hand, work.conversation.plan
    shown = {each.id for each in (*in_hand, plan) if each}
    for at, message in enumerate(work.answers):
        is_elsewhere = message.status != "live" or message.rule == rules.UNVERIFIED
        if message.cut_id or is_elsewhere or message.id in shown:
            continue
        text = prose.without_code(message.content)
        is_old = bool(in_hand) and message.position < in_hand[-1].position
        is_fresh = at < (1 if is_old else _FRESH_MESSAGES)
        if text and (is_fresh or byte_length(text) >= _REPORT_BYTES or _ends_turn(work, message)):
            yield Entry(text, "Before the request in hand:" if is_old else "", verbatim=True)


def _ends_turn(work: Work, answer: Message) -> bool:
    following = [each for each in work.recent if each.position > answer.position]
    return not following or following[-1].kind == "prompt"
