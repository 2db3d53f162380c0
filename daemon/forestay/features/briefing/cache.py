"""Keeps each brief until something that it was made from changes."""

import math
import threading
from pathlib import Path
from typing import NamedTuple

from forestay.core.runtime import Runtime
from forestay.core.scope import Scope
from forestay.features.briefing import store
from forestay.features.briefing.compose import Brief, compose
from forestay.features.briefing.drift import head_files
from forestay.features.briefing.plain_files import Signature, signature
from forestay.features.context.store import sessions
from forestay.features.plan import rule_files

_KEPT = 64


class _Key(NamedTuple):
    project_id: int
    root: Path
    session: str | None
    tokens: int


class _Kept(NamedTuple):
    brief: Brief
    made_at: float
    files: dict[Path, Signature | None]


class Briefs:
    def __init__(self, runtime: Runtime) -> None:
        self._kept: dict[_Key, _Kept] = {}
        self._drops = 0
        self._lock = threading.Lock()

    def kept(self, scope: Scope, session: str | None = None) -> Brief | None:
        """Return the cached brief if it is still right. Cheap enough for the event loop."""
        kept = self._kept.get(_key(scope, session))
        return kept.brief if kept and _holds(scope, kept) else None

    def get(self, scope: Scope, session: str | None = None) -> Brief:
        """Return the brief of the session with this public id, else the caller's, else anyone's."""
        key, drops = _key(scope, session), self._drops
        if brief := self.kept(scope, session):
            return brief
        head = {path: signature(path) for path in head_files(scope.checkout.root)}
        files = {path: signature(path) for path in rule_files.paths(scope).values()}
        found = sessions.find(scope.tx, scope.project_id, key.session) if key.session else None
        brief = compose(scope, found, most=math.inf)
        with self._lock:
            # A brief begun before an erasure may hold the erased text.
            if drops == self._drops:
                self._kept.pop(key, None)
                self._kept[key] = _Kept(
                    brief, scope.now, files | (head if brief.recorded.all_handoffs else {})
                )
                if len(self._kept) > _KEPT:
                    del self._kept[next(iter(self._kept))]
        return brief

    def drop(self, project_id: int) -> None:
        with self._lock:
            self._drops += 1
            self._kept = {k: kept for k, kept in self._kept.items() if k.project_id != project_id}


def _key(scope: Scope, session: str | None) -> _Key:
    session = session or scope.caller.session
    return _Key(scope.project_id, scope.checkout.root, session, scope.settings.brief_tokens)


def _holds(scope: Scope, kept: _Kept) -> bool:
    return (
        kept.brief.revision == scope.revision
        and kept.made_at <= scope.now < kept.brief.expires_at
        and kept.brief.alerts == store.alerts(scope.tx)
        and all(signature(path) == seen for path, seen in kept.files.items())
    )
