"""The table `hooked_sessions`."""

import json
from dataclasses import astuple, dataclass, fields
from sqlite3 import Connection
from typing import Literal

from forestay.agents.events import AgentSession


@dataclass(slots=True)
class SessionState:
    """An agent session's state between hooks. Change it, then `save` it."""

    session_id: int
    key: str
    checkout_id: int
    seen_at: float
    running: bool = True
    process: str = ""
    transcript: str = ""
    brief_due: Literal["", "at_prompt", "now"] = ""
    told_revision: int = 0
    """The project's revision when the session last got the brief or the news."""
    held_warning: str = ""
    """For a client that shows nothing to the model before a tool call."""
    compacting: bool = False
    receipt_id: int | None = None
    idle_calls: int = 0
    """Tool calls since `progress_at`, the last update of the milestone that it claimed."""
    progress_at: float = 0

    @property
    def agent(self) -> AgentSession:
        return AgentSession(*json.loads(self.key))


def key_of(agent: AgentSession) -> str:
    return json.dumps([agent.client, agent.id, agent.agent])


def find(tx: Connection, agent: AgentSession) -> SessionState | None:
    row = tx.execute("SELECT * FROM hooked_sessions WHERE key = ?", (key_of(agent),)).fetchone()
    return SessionState(*row) if row else None


def save(tx: Connection, hooked: SessionState) -> None:
    places = ", ".join("?" * len(fields(SessionState)))
    tx.execute(f"REPLACE INTO hooked_sessions VALUES ({places})", astuple(hooked))


def running(tx: Connection, checkout_id: int | None = None) -> list[SessionState]:
    """List the running sessions, the most recently heard from first."""
    rows = tx.execute(
        "SELECT * FROM hooked_sessions INDEXED BY hooked_sessions_running"
        " WHERE running AND checkout_id = ifnull(?, checkout_id) ORDER BY seen_at DESC",
        (checkout_id,),
    )
    return [SessionState(*row) for row in rows]


def drop_held_warning(tx: Connection, session_id: int) -> None:
    tx.execute("UPDATE hooked_sessions SET held_warning = '' WHERE session_id = ?", (session_id,))
