"""Finds the session that a call or a captured event belongs to, and gives its counts."""

import re
import socket
import time
from functools import cache
from hashlib import blake2b
from pathlib import Path
from sqlite3 import Connection
from typing import Annotated

from pydantic import StringConstraints

from forestay.base.errors import ForestayError
from forestay.base.ids import new_id
from forestay.base.redaction import redact
from forestay.base.text import one_line, shorten, well_formed
from forestay.core.models import Arguments, Result
from forestay.core.scope import Scope
from forestay.features.context.model import Session
from forestay.features.context.store import messages, sessions

_LABEL_CHARS = 120
_DAY_SESSION_ID = re.compile(r".+-\d{4}-\d\d-\d\d-[0-9a-f]{8}")
_UNFIT_FOR_AN_ID = re.compile(r"[^\w.-]+")


class SessionArguments(Arguments):
    session_id: Annotated[str, StringConstraints(max_length=200)] | None = None


class SessionStatus(Result):
    """A session's counts: its live messages and tokens, and the cuts that can be restored."""

    session_id: str
    messages: int = 0
    tokens: int = 0
    noise_percent: float = 0
    checkpoints: int = 0
    cuts: int = 0
    cut_tokens: int = 0


def open_captured(
    scope: Scope,
    client: str,
    client_id: str,
    *,
    parent: Session | None = None,
    label: str = "",
    at: float | None = None,
) -> Session:
    """Find or start the session that a client knows as `client_id`.

    A subagent has its own id as `client_id`, and a `parent`. `at` is when a new session began.
    """
    parent_id = parent.id if parent else None
    client_id = well_formed(client_id)
    label = label and shorten(one_line(redact(well_formed(label))), _LABEL_CHARS)
    found = sessions.find_captured(scope.tx, scope.project_id, client, client_id, parent_id)
    if found is None:
        return sessions.insert(
            scope.tx,
            project_id=scope.project_id,
            checkout_id=parent.checkout_id if parent else scope.checkout.id,
            public_id=new_id("ses"),
            client=client,
            client_id=client_id,
            parent_id=parent_id,
            label=label,
            at=scope.now if at is None else at,
        )
    if label and not found.label:
        sessions.set_label(scope.tx, found.id, label)
        return found._replace(label=label)
    return found


def day_session_id(scope: Scope, label: str = "") -> str:
    """Make an id that is the same for one machine, checkout, local day and label."""
    day = time.strftime("%Y-%m-%d", time.localtime(scope.now))
    identity = "\0".join([_machine(), str(scope.checkout.root), day, label])
    fingerprint = blake2b(identity.encode(errors="replace"), digest_size=4).hexdigest()
    name = _UNFIT_FOR_AN_ID.sub("-", scope.checkout.project_root.name)[:64]
    return f"{name}-{day}-{fingerprint}"


def find(scope: Scope, session_id: str | None) -> Session | None:
    """The named session, else the caller's, else the day's. None if it holds nothing yet."""
    session = sessions.find(scope.tx, scope.project_id, name_for(scope, session_id))
    if session is None and session_id and not _DAY_SESSION_ID.fullmatch(session_id):
        raise ForestayError(
            "not_found",
            f"This project has no session {shorten(session_id, 80)!r}. Leave `session_id` out "
            "to use your own session, or get an id from context_session_id.",
        )
    return session


def find_or_start(scope: Scope, session_id: str | None) -> Session:
    name = name_for(scope, session_id)
    return sessions.find(scope.tx, scope.project_id, name) or sessions.insert(
        scope.tx,
        project_id=scope.project_id,
        checkout_id=scope.checkout.id,
        public_id=name,
        client=scope.caller.client or "",
        at=scope.now,
    )


def name_for(scope: Scope, session_id: str | None) -> str:
    return session_id or scope.caller.session or day_session_id(scope)


def title(tx: Connection, session: Session, chars: int) -> str:
    """Give a session's label, or else the start of its first request."""
    prompts = [] if session.label else messages.first_prompts(tx, session.id, 1, 8 * chars)
    text = prompts[0].content if prompts else session.label
    return shorten(one_line(text), chars) or session.public_id


def session_status(scope: Scope, session_id: str | None) -> SessionStatus:
    session = find(scope, session_id)
    if session is None:
        return SessionStatus(session_id=name_for(scope, session_id))
    return SessionStatus(
        session_id=session.public_id,
        messages=session.live_messages,
        tokens=session.live_tokens,
        noise_percent=round(session.noise_percent, 1),
        checkpoints=session.checkpoints,
        cuts=session.cuts,
        cut_tokens=session.tokens - session.live_tokens,
    )


@cache
def _machine() -> str:
    try:
        return Path("/etc/machine-id").read_text().strip() or socket.gethostname()
    except OSError:
        # On macOS the domain follows the network that the laptop is on.
        return socket.gethostname().partition(".")[0]
