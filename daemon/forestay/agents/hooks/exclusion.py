"""Folders in which hooks do nothing, and sessions whose transcripts must stay unread."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from forestay.agents.events import AgentSession, digest
from forestay.base.home import Home
from forestay.base.platform import comparable


def is_excluded(folder: str, excluded: Sequence[Path]) -> bool:
    if not excluded or not os.path.isabs(folder):
        return False
    resolved = Path(comparable(os.path.realpath(folder)))
    return any(resolved.is_relative_to(comparable(str(each))) for each in excluded)


def exclude_transcript(home: Home, session: AgentSession) -> None:
    """Keep a session's transcript unread: it ran with the hooks off, and may resume with them."""
    marker = _marker(home, session)
    with suppress(OSError):
        marker.parent.mkdir(mode=0o700, exist_ok=True)
        marker.touch(mode=0o600)


def is_transcript_excluded(home: Home, session: AgentSession) -> bool:
    return _marker(home, session).exists()


def _marker(home: Home, session: AgentSession) -> Path:
    """Name the empty file that marks a session and its subagents. A hook needs no daemon for it."""
    return home.state / "sealed" / digest(session.client, session.id)
