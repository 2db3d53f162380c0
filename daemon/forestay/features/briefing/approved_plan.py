"""Finds the plan that the user approved, wherever the editor put its text."""

import re
from collections.abc import Sequence
from functools import partial
from sqlite3 import Connection

from forestay.agents.known import editor_of
from forestay.features.context.model import Message, Session
from forestay.features.context.store import messages

_LOOKED_BACK = 10
_PLAN_CHARS = 16_000
_PLAN_FILE = re.compile(r"(?:^|/)plans/[^/]+\.md\Z")
_PROPOSED = re.compile(r"<proposed_plan>(.*?)(?:</proposed_plan>|\Z)", re.DOTALL)


def approved_plan(tx: Connection, session: Session, prompts: Sequence[Message]) -> Message | None:
    """Return a session's latest approved plan. Some editors approve one by sending a prompt."""
    is_bare = editor_of(session.client).notices.is_bare_approval
    approvals = messages.newest(tx, session.id, 1, kind="notice", action="plan", before=session.end)
    approvals += [m for m in prompts if m.session_id == session.id and is_bare(m.content)][-1:]
    for approval in sorted(approvals, key=lambda each: -each.position):
        proposal = _proposal(tx, approval) if is_bare(approval.content) else None
        if not approval.is_cut and (proposal or approval.kind == "notice"):
            return proposal or approval
    return None


def _proposal(tx: Connection, approval: Message) -> Message | None:
    """Find the last plan before an approval: in a call, a plan file, or the agent's message."""
    place = (approval.position, approval.id)
    before = partial(
        messages.newest, tx, approval.session_id, _LOOKED_BACK, before=place, clip=_PLAN_CHARS
    )
    # A call of one line only names the plan's file.
    found = [m for m in before(action="plan") if "\n" in m.content]
    found += [m for m in before(action="write") if any(map(_PLAN_FILE.search, m.paths))]
    found += [
        answer._replace(content=plan[1])
        for answer in before(kind="answer")
        if (plan := _PROPOSED.search(answer.content))
    ]
    return max(found, key=lambda each: each.position, default=None)
