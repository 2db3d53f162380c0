"""Stores a handoff, and chooses the one to resume from."""

from collections.abc import Iterable
from typing import NamedTuple

from forestay.base.ids import new_id
from forestay.core.scope import Scope
from forestay.features.notes import store
from forestay.features.notes.model import Handoff, HandoffKind
from forestay.features.projects.git_head import read_head


class Latest(NamedTuple):
    handoff: Handoff | None
    """The newest written one, or an automatic one if nobody has written any."""
    later_automatic: Handoff | None
    """An automatic one that is newer than the written one. It is shown beside it."""


def latest(scope: Scope) -> Latest:
    written = store.latest_handoff(scope, "written")
    newest = next(store.handoffs(scope), None)
    return Latest(written or newest, newest if written and newest != written else None)


def leave(
    scope: Scope,
    kind: HandoffKind,
    summary: str,
    broken_features: Iterable[str] = (),
    next_steps: Iterable[str] = (),
    at: float | None = None,
) -> Handoff:
    """Store a handoff from the scope's caller. It replaces that session's automatic one."""
    head, caller = read_head(scope.checkout.root), scope.caller
    handoff = Handoff(
        id=new_id("h"),
        timestamp=scope.now if at is None else at,
        kind=kind,
        summary=summary,
        broken_features=list(broken_features),
        next_steps=list(next_steps),
        branch=head.branch,
        commit=head.commit,
        client=caller.client,
        session=caller.session,
    )
    if caller.session:
        store.drop_automatic_handoff(scope, caller.session)
    store.add_handoff(scope, handoff)
    return handoff
