"""The conversation event that hooks and transcripts both produce.

One event can be seen several times: by a hook, in the transcript, in a fork's copy of the
transcript. Two values make it count once, while a prompt that was typed twice counts twice:

- `key` names an event within its channel. The same key again is the same event again.
- `fingerprint` is what both channels can tell about the event. An event is paired with at
  most one from the other channel that has the same fingerprint.
"""

from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Literal

from forestay.agents import env_files
from forestay.agents.tools import ToolCall
from forestay.base.redaction import redact, without_binary

# A notice arrives in the user's role, but no person typed it. A summary is a compaction's.
Kind = Literal["prompt", "notice", "answer", "call", "result", "summary"]
# How the user's words arrived, if not as a prompt: as the answer to a question, as the reason for
# refusing a call, as a plan that they approved, or typed ahead and not yet sent.
Origin = Literal["", "choice", "refusal", "plan", "queued"]
Channel = Literal["hook", "transcript"]

ENV_FILE_WITHHELD = "[contents of a .env file are not stored]"


@dataclass(frozen=True, slots=True)
class AgentSession:
    client: str
    id: str
    """The client's own id. For a subagent, that of the session that started it."""
    agent: str = ""
    """The subagent's own id, or nothing for the main conversation."""


@dataclass(frozen=True, slots=True)
class Event:
    session: AgentSession
    channel: Channel
    key: str
    kind: Kind
    text: str
    time: float | None = None
    turn: str = ""
    """The client's id for the prompt that this event belongs to, where it has one."""
    call_id: str = ""
    call: ToolCall | None = None
    """Set on a call, and on its result when the call is known."""
    failed: bool = False
    origin: Origin = ""
    alias: str = ""
    """The key under which an earlier reading may have stored this same event."""
    forked_from: str = ""
    """The client's id for the session that this one was forked from, if it says."""
    head: tuple[str, str] = ("", "")
    """The branch and the commit, as far as a transcript records them."""
    is_redacted: bool = False
    undone: bool = False
    """It stores nothing, but takes back the prompt whose key is `alias`, or else that of `turn`."""
    copied: bool = False
    """It stores nothing, but is a prompt that a fork copied, with the time it was typed."""

    def fingerprint(self, call_mark: str = "") -> str:
        """`call_mark` stands in for the call's id, where the channels do not share one."""
        if self.kind == "summary":  # Each channel words it differently.
            return digest(self.session.client, self.kind)
        mark = call_mark or self.call_id or "".join(self.text.split())
        return digest(self.session.client, self.kind, mark)


def digest(*parts: object) -> str:
    joined = "\0".join(map(str, parts)).encode(errors="replace")
    return blake2b(joined, digest_size=12).hexdigest()


def hook_key(session: AgentSession, kind: Kind, *, turn: str, mark: str, delivery: str) -> str:
    """Make the key of a hook's event. `mark` is the call id, or else the text.

    `delivery` is unique to one run of the hook and survives the spool. It tells repeats apart
    for clients that do not number their turns.
    """
    return digest("hook", session.client, session.id, session.agent, kind, turn or delivery, mark)


def storable(event: Event) -> Event | None:
    """The event as it may be written to disk, or None when nothing of it may."""
    call, text = event.call, event.text
    if event.undone or event.is_redacted:
        return event
    if call and call.is_forestay:
        return None
    if call and event.kind == "result" and call.shows_env_file:
        text = ENV_FILE_WITHHELD
    elif event.kind == "result":
        text = env_files.without_lines(without_binary(text), call.text if call else "")
    if call:
        call = call.redacted(ENV_FILE_WITHHELD)
    text = (
        call.text if call and event.kind == "call" else redact(text, typed=event.kind == "prompt")
    )
    if not text.strip() and event.kind not in ("call", "result", "summary"):
        return None
    return replace(event, text=text, call=call, is_redacted=True)
