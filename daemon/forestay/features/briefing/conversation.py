"""Reads what the user said and agreed to in a session, at a cost that tool calls do not raise."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from sqlite3 import Connection

from forestay.base.text import byte_length
from forestay.features.context.model import Kind, Message, Session
from forestay.features.context.store import messages, sessions

_LATEST_PROMPTS, _FIRST_PROMPTS = 300, 10
_PROMPT_CHARS = 16_000
_IN_HAND_CHARS = 200_000
# A prompt of this many bytes can stand alone. Bytes, since a script that takes more for each
# character also says more with it.
_SHORT_REPLY = 100
# "Go on" can follow "go on", and the request lies before both.
_BARE_REPLY, _MOST_BARE_REPLIES = 20, 10
_REPLIES_EXPLAINED = 12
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
    """For a short prompt among the earlier ones, its id and the agent's message before it."""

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
    prompts = [each for each in said if each.action != "choice"]
    in_hand = _in_hand(tx, prompts)
    earlier = [each for each in prompts if each.id not in {m.id for m in in_hand}]
    replies = [each for each in earlier if _is_short(each)][-_REPLIES_EXPLAINED:]
    plans = (
        plan
        for session in reversed(lineage)
        for plan in messages.newest(
            tx, session.id, 1, kind="notice", action="plan", before=session.end
        )
    )
    return Conversation(
        in_hand,
        next((plan for plan in plans if not plan.is_cut), None),
        [each for each in said if each.action == "choice"],
        earlier,
        unread,
        [(each.id, offer) for each in replies if (offer := _answered_by(tx, each))],
    )


def request_in_hand(tx: Connection, session: Session) -> list[Message]:
    """Return the latest request, with what it answers."""
    newest = partial(
        messages.newest, limit=3 * _MOST_BARE_REPLIES, kind="prompt", clip=_PROMPT_CHARS
    )
    lineage = sessions.lineage(tx, session)[-2:]
    latest = [m for each in lineage for m in reversed(newest(tx, each.id, before=each.end))]
    return _in_hand(tx, [m for m in latest if m.action != "choice" and not m.is_cut])


def _in_hand(tx: Connection, prompts: Sequence[Message]) -> list[Message]:
    if not prompts:
        return []
    *before, latest = prompts
    if len(latest.content) >= _PROMPT_CHARS:
        place = (latest.position, latest.id + 1)
        return messages.newest(tx, latest.session_id, 1, before=place, clip=_IN_HAND_CHARS)
    if not _is_short(latest) and not latest.action:
        return [latest]
    recent = before[-_MOST_BARE_REPLIES:]
    asked = [m for m in recent if byte_length(m.content) > _BARE_REPLY][-1:] or recent[:1]
    # What lies between the two is short, and may be the choice that the work rests on.
    since = recent[recent.index(asked[0]) :] if asked else []
    return [*since[:1], *since[1:][-2:], *filter(None, [_answered_by(tx, latest)]), latest]


def _is_short(prompt: Message) -> bool:
    return byte_length(prompt.content) <= _SHORT_REPLY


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
