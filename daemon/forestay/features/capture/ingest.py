"""Record events from hooks and transcripts, each event once."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby

from forestay.agents.events import AgentSession, Event, digest, storable
from forestay.agents.known import editor_of
from forestay.agents.resuming import resumed_session
from forestay.agents.tools import ToolCall
from forestay.core.scope import Scope
from forestay.features.capture import forks
from forestay.features.capture.store import ingestion
from forestay.features.context import recording, sessions
from forestay.features.context.continuing import go_on_from
from forestay.features.context.model import NewMessage, Session
from forestay.features.context.store import messages as message_store
from forestay.features.context.store import sessions as session_store

_NO_CALL = ToolCall("")


@dataclass(slots=True)
class Ingested:
    added: int = 0
    sessions: list[Session] = field(default_factory=list)
    summaries: list[Event] = field(default_factory=list)
    """Compactions that their channel had not reported before."""


def ingest(scope: Scope, events: Iterable[Event]) -> Ingested:
    """Store a short run of events in the caller's transaction."""
    ingested = Ingested()
    safe = map(storable, events)
    for (agent_session, undone, copied), group in groupby(
        filter(None, safe), lambda event: (event.session, event.undone, event.copied)
    ):
        run = list(group)
        by_hook = run[0].channel == "hook"  # Only a hook can tell that a subagent is running.
        session = session_of(scope, agent_session, at=run[0].time, running=by_hook)
        if undone:
            for event in run:
                _undo(scope, session, event)
            continue
        if copied:
            forks.link_by_prompt(scope, session, run[-1])
            continue
        messages = [_message(event, _source_key(scope, session, event, ingested)) for event in run]
        recorded = recording.record(scope, session, messages, redacted=True)
        forks.link_by_transcript(scope, session, run[0], recorded.shared)
        if recorded.added and not session.continues_id:
            follow_resume(scope, session, run)
        # A hook has read both from the checkout itself.
        if any(head := run[-1].head) and recorded.added and not session.commit_id:
            session_store.set_head(
                scope.tx, session.id, head[0][:200] or None, head[1][:64] or None
            )
        ingested.added += len(recorded.added)
        ingested.sessions.append(session)
    return ingested


def session_of(
    scope: Scope, agent_session: AgentSession, *, at: float | None = None, running: bool = True
) -> Session:
    """Find or start our session for a client's, and for a subagent its parent too."""
    client, at = agent_session.client, min(at or scope.now, scope.now)
    main = sessions.open_captured(scope, client, agent_session.id, at=at)
    if not (agent := agent_session.agent):
        return main
    known = session_store.find_captured(scope.tx, scope.project_id, client, agent, main.id)
    subagent = known or sessions.open_captured(scope, client, agent, parent=main, at=at)
    if not (known or running):
        session_store.set_ended(scope.tx, subagent.id, at)
    return subagent


def follow_resume(scope: Scope, session: Session, events: Iterable[Event]) -> bool:
    """Link a session that `forestay resume --in` started, and tell whether this is one."""
    for named in filter(None, (resumed_session(e.text) for e in events if e.kind == "notice")):
        if earlier := session_store.find(scope.tx, scope.project_id, named):
            go_on_from(scope, session, earlier)
            return True
    return False


def _undo(scope: Scope, session: Session, event: Event) -> None:
    tx, project = scope.tx, scope.project_id
    if event.alias:
        key = ingestion.source_key_of(tx, project, event.alias) or event.alias
    else:
        key = ingestion.prompt_of_turn(tx, session, digest(event.turn, event.session.agent))
    # A fork's rewind leaves the turns that it shares with its original alone.
    if (prompt := message_store.find_by_source(tx, project, key)) and (
        prompt.session_id == session.id
    ):
        message_store.set_undone(tx, prompt, with_work=event.origin != "queued")


def _source_key(scope: Scope, session: Session, event: Event, ingested: Ingested) -> str:
    tx, project = scope.tx, scope.project_id
    for key in filter(None, (event.key, event.alias)):
        if known := ingestion.source_key_of(tx, project, key):
            return known
    if event.kind == "summary":
        ingested.summaries.append(event)
    owner = digest(event.session.id, event.session.agent)
    turn = event.turn and digest(event.turn, event.session.agent)
    editor = editor_of(event.session.client)
    mark = editor.call_mark(event.call) if event.call and not editor.has_call_ids else ""
    fingerprint = event.fingerprint(mark)
    seen = ingestion.SeenEvent(event.key, event.channel, None, fingerprint, owner, turn, scope.now)
    if not editor.forks_keep_turns and (original := forks.copied_from(scope, session, event)):
        seen = seen._replace(session=digest(original.client_id, ""), turn="")
    if twin := ingestion.pair(tx, project, seen, same_turn=event.kind == "prompt"):
        return twin
    ingestion.add_seen(tx, project, seen)
    return event.key


def _message(event: Event, source_key: str) -> NewMessage:
    call = event.call or _NO_CALL
    # Some hooks leave out the exit code, which the transcript supplies later.
    is_reported = event.channel != "hook" or editor_of(event.session.client).reports_failures
    told = event.failed or (is_reported and not call.detached)
    return NewMessage(
        event.kind,
        event.text,
        source_key,
        event.time,
        call.name,
        event.call_id,
        call.action if event.call else event.origin,
        call.paths,
        call.command,
        call.partial,
        event.failed if event.kind == "result" and told else None,
    )
