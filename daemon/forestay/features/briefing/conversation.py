"""Reads what the user said and agreed to in a session, at a cost that tool calls do not raise."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from sqlite3 import Connection

from forestay.features.briefing import prose
from forestay.features.briefing.approved_plan import approved_plan
from forestay.features.context.model import Kind, Message, Session
from forestay.features.context.store import messages, sessions

_LATEST_PROMPTS, _FIRST_PROMPTS = 300, 10
_PROMPT_CHARS = 16_000
_IN_HAND_CHARS = 200_000
# A prompt that is longer than the first can stand alone, or after a question than the second.
_SHORT_REPLY, _REPLY_TO_A_QUESTION = 100, 300
# "Go on" can follow "go on", and the request lies before both.
_BARE_REPLY, _MOST_BARE_REPLIES = 20, 10
_REPLIES_EXPLAINED = 12
LEADING = 2
"""How many prompts open the request in hand: the task, and the choice that the work rests on."""
_SPEECH: tuple[Kind, ...] = ("answer", "prompt")


@dataclass(frozen=True, slots=True)
class Conversation:
    """Each list is oldest first."""

    in_hand: Sequence[Message] = ()
    """The latest request. A short one follows the request before it and the agent's message."""
    plan: Message | None = None
    """The latest plan that the user approved."""
    choices: Sequence[Message] = ()
    earlier: Sequence[Message] = ()
    unread: int = 0
    offers: Sequence[tuple[int, Message]] = ()
    """For a short prompt before the latest, its id and the agent's message before it."""

    @property
    def prompts(self) -> list[Message]:
        return [*self.earlier, *(each for each in self.in_hand if each.kind == "prompt")]


def read_conversation(tx: Connection, lineage: Sequence[Session]) -> Conversation:
    """Read a session together with those that it continues, which come first in `lineage`."""
    said, unread = [], 0
    for session in lineage:
        latest = messages.newest(
            tx, session.id, _LATEST_PROMPTS, kind="prompt", before=session.end, clip=_PROMPT_CHARS
        )
        if len(latest) == _LATEST_PROMPTS:
            first = messages.first_prompts(tx, session.id, _FIRST_PROMPTS, _PROMPT_CHARS)
            latest += [each for each in reversed(first) if each not in latest]
            unread += session.prompts - len(latest)
        said += [each for each in reversed(latest) if not each.is_cut]
    if sessions.took_turns(lineage):
        said.sort(key=lambda each: each.position)
    prompts = [each for each in said if each.action != "choice"]
    in_hand = _in_hand(tx, prompts)
    shown = {each.id for each in in_hand}
    earlier = [each for each in prompts if each.id not in shown]
    replies = [each for each in prompts[:-1] if _is_short(each)][-_REPLIES_EXPLAINED:]
    plans = filter(None, (approved_plan(tx, session, prompts) for session in lineage))
    return Conversation(
        in_hand,
        max(plans, key=lambda plan: plan.position, default=None),
        [each for each in said if each.action == "choice"],
        earlier,
        unread,
        [(each.id, offer) for each in replies if (offer := _answered_by(tx, each))],
    )


def request_in_hand(tx: Connection, session: Session) -> list[Message]:
    """Return the latest request, with what it and the short replies that led to it answer."""
    newest = partial(
        messages.newest, limit=3 * _MOST_BARE_REPLIES, kind="prompt", clip=_PROMPT_CHARS
    )
    lineage = sessions.lineage(tx, session)[-2:]
    latest = [m for each in lineage for m in reversed(newest(tx, each.id, before=each.end))]
    if sessions.took_turns(lineage):
        latest.sort(key=lambda each: each.position)
    in_hand = _in_hand(tx, [m for m in latest if m.action != "choice" and not m.is_cut])
    for at, reply in reversed(list(enumerate(in_hand[:-1][:LEADING]))):
        if reply.kind == "prompt" and _is_short(reply) and (offer := _answered_by(tx, reply)):
            in_hand.insert(at, offer)
    return in_hand


def _in_hand(tx: Connection, prompts: Sequence[Message]) -> list[Message]:
    if not prompts:
        return []
    *before, latest = prompts
    if len(latest.content) >= _PROMPT_CHARS:
        place = (latest.position, latest.id + 1)
        return messages.newest(tx, latest.session_id, 1, before=place, clip=_IN_HAND_CHARS)
    offer = _answered_by(tx, latest)
    most = _REPLY_TO_A_QUESTION if offer and prose.asks(offer.content) else _SHORT_REPLY
    if prose.is_longer(latest.content, most) and not latest.action:
        return [latest]
    recent = before[-_MOST_BARE_REPLIES:]
    asked = [m for m in recent if prose.is_longer(m.content, _BARE_REPLY)][-1:] or recent[:1]
    since = recent[recent.index(asked[0]) :] if asked else []
    return [*since[:LEADING], *since[LEADING:][-1:], *filter(None, [offer]), latest]


def _is_short(prompt: Message) -> bool:
    return not prose.is_longer(prompt.content, _SHORT_REPLY)


def _answered_by(tx: Connection, reply: Message) -> Message | None:
    """Find the agent's last message before a reply, unless another prompt came between."""
    place = (reply.position, reply.id)
    before = [
        message
        for kind in _SPEECH
        for message in messages.newest(
            tx, reply.session_id, 1, kind=kind, before=place, clip=_PROMPT_CHARS
        )
    ]
    last = max(before, key=lambda message: message.position, default=None)
    return last if last and last.kind == "answer" and not last.is_cut else None
