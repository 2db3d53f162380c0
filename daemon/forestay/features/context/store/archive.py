"""A project's sessions as JSON values, to move them out and in with their ids, times and cuts."""

import json
from collections.abc import Iterator, Mapping
from sqlite3 import Connection
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from forestay.base.errors import ForestayError
from forestay.base.text import count_tokens
from forestay.core.models import Result
from forestay.features.context import rules
from forestay.features.context.model import CutState, Kind, Span, Status
from forestay.features.context.store import messages, sessions

_CHUNK_MESSAGES = 200
_CHUNK_TOKENS = 64_000

Count = Annotated[int, Field(ge=0, lt=2**62)]
Digest = Annotated[int, Field(ge=-(2**63), lt=2**63)]
Time = Annotated[float, Field(ge=0, lt=2**35)]


class _Cut(Result):
    public_id: str
    rule: str
    reason: str
    ts: Time
    state: CutState
    tokens: Count
    ranges: list[Span] | None

    @model_validator(mode="after")
    def _has_a_known_rule(self) -> Self:
        if self.rule not in rules.CUTTING:
            raise ValueError("its rule is unknown")
        return self


class _Checkpoint(Result):
    name: str
    named_by: str | None
    extracted: bool


class _Message(Result):
    public_id: str
    source_key: str | None
    position: Count
    ts: Time
    kind: Kind
    tool: str
    call_id: str
    action: str
    target: str
    command: str
    failed: bool | None
    fixed: bool
    status: Status
    rule: str | None
    live_tokens: Count
    noise_tokens: Count
    digest: Digest | None
    attempt: Digest | None
    session_tokens: Count
    session_live_tokens: Count
    content: str


class _WholeMessage(_Message):
    cuts: list[_Cut] = Field(default_factory=list)
    checkpoint: _Checkpoint | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.kind == "checkpoint") != (self.checkpoint is not None):
            raise ValueError("a checkpoint, and nothing else, has `checkpoint`")
        if self.status in ("dead", "candidate") and self.rule not in rules.CUTTING:
            raise ValueError("its rule is unknown")
        if sum(cut.state == "active" for cut in self.cuts) > 1:
            raise ValueError("it has two active cuts")
        return self


class _Session(Result):
    public_id: str
    client: str
    client_id: str | None
    parent: str | None
    label: str
    started_at: Time
    active_at: Time
    ended_at: Time | None
    continues: str | None = None
    forked_at: Count | None = None
    branch: str | None = None
    commit_id: str | None = None


class _Messages(Result):
    type: Literal["messages"] = "messages"
    session: _Session
    messages: list[_WholeMessage]


class _ErasedSources(Result):
    type: Literal["erased_sources"] = "erased_sources"
    keys: list[str]


_CHUNK: TypeAdapter[_Messages | _ErasedSources] = TypeAdapter(
    Annotated[_Messages | _ErasedSources, Field(discriminator="type")],
    config=ConfigDict(defer_build=True),
)


def dump(tx: Connection, project_id: int) -> Iterator[dict[str, Any]]:
    """Chunks that are each small enough for one transaction. Load them in this order."""
    keys = tx.execute("SELECT source_key FROM erased_sources WHERE project_id = ?", (project_id,))
    while some := keys.fetchmany(10 * _CHUNK_MESSAGES):
        yield _ErasedSources(keys=[row[0] for row in some]).model_dump(mode="json")
    for row in tx.execute(
        "SELECT s.*, p.public_id AS parent, c.public_id AS continues FROM sessions s"
        " LEFT JOIN sessions c ON c.id = s.continues_id"
        " LEFT JOIN sessions p ON p.id = s.parent_id WHERE s.project_id = ? ORDER BY s.id",
        (project_id,),
    ).fetchall():
        for batch in _batches(tx, row["id"]):
            yield _Messages(session=_Session(**row), messages=batch).model_dump(mode="json")


def load(
    tx: Connection, project_id: int, checkout_id: int, chunk: Mapping[str, Any], now: float
) -> tuple[str | None, int]:
    """Add what the project lacks. Gives the id of a top-level session, and the messages added."""
    try:
        parsed = _CHUNK.validate_python(chunk)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "type"
        raise ForestayError(
            "invalid", f"The export is damaged at {place}: {problem['msg']}. Export it again."
        ) from None
    if isinstance(parsed, _ErasedSources):
        keys = [(project_id, key) for key in parsed.keys]
        tx.executemany("INSERT OR IGNORE INTO erased_sources VALUES (?, ?)", keys)
        return None, 0
    session_id, public_id = _open_session(tx, project_id, checkout_id, parsed.session)
    owner = {"project_id": project_id, "session_id": session_id}
    added = 0
    for message in parsed.messages:
        if not _is_known(tx, project_id, message):
            _add_message(tx, owner, message, now)
            added += 1
    return None if parsed.session.parent else public_id, added


def _batches(tx: Connection, session_id: int) -> Iterator[list[_WholeMessage]]:
    batch: list[_WholeMessage] = []
    tokens = 0
    query = "SELECT * FROM messages WHERE session_id = ? ORDER BY position, id"
    for row in tx.execute(query, (session_id,)):
        if len(batch) == _CHUNK_MESSAGES or tokens >= _CHUNK_TOKENS:
            yield batch
            batch, tokens = [], 0
        logged = tx.execute("SELECT * FROM cuts WHERE message_id = ? ORDER BY id", (row["id"],))
        cuts = [{**cut, "ranges": messages.decode_ranges(cut["ranges"])} for cut in logged]
        named = tx.execute(
            "SELECT * FROM checkpoints WHERE message_id = ?", (row["id"],)
        ).fetchone()
        batch.append(
            _WholeMessage.model_validate({**row, "cuts": cuts, "checkpoint": named and {**named}})
        )
        tokens += row["tokens"]
    yield batch


def _open_session(
    tx: Connection, project_id: int, checkout_id: int, given: _Session
) -> tuple[int, str]:
    parent = sessions.find(tx, project_id, given.parent) if given.parent else None
    parent_id = parent.id if parent else None
    session = sessions.find(tx, project_id, given.public_id)
    if session is None and given.client_id:
        session = sessions.find_captured(tx, project_id, given.client, given.client_id, parent_id)
    if session is None:
        session = sessions.insert(
            tx,
            project_id=project_id,
            checkout_id=checkout_id,
            public_id=given.public_id,
            client=given.client,
            client_id=given.client_id,
            parent_id=parent_id,
            label=given.label,
            at=given.started_at,
        )
        sessions.set_ended(tx, session.id, given.ended_at)
        sessions.set_head(tx, session.id, given.branch, given.commit_id)
        if earlier := given.continues and sessions.find(tx, project_id, given.continues):
            sessions.set_continues(tx, session, earlier, given.forked_at)
    sessions.touch(tx, session.id, given.active_at)
    return session.id, session.public_id


def _is_known(tx: Connection, project_id: int, message: _Message) -> bool:
    """Stored already, or erased here since."""
    key = message.source_key
    return bool(
        messages.was_erased(tx, project_id, key or message.public_id)
        or messages.find(tx, project_id, message.public_id)
        or (key and messages.find_by_source(tx, project_id, key))
    )


def _add_message(tx: Connection, owner: dict[str, int], given: _WholeMessage, now: float) -> None:
    values = given.model_dump(include=set(_Message.model_fields))
    tokens = count_tokens(given.content)
    sizes = {"tokens": tokens, "live_tokens": tokens, "stored_at": now}
    message_id = _insert(tx, "messages", values | owner | sizes)
    if named := given.checkpoint:
        messages.insert_checkpoint(
            tx, message_id, named.name, named.named_by, extracted=named.extracted
        )
    for cut in given.cuts:
        ranges = None if cut.ranges is None else json.dumps(cut.ranges)
        cut_id = _insert(
            tx, "cuts", cut.model_dump() | owner | {"message_id": message_id, "ranges": ranges}
        )
        if cut.state == "active":
            query = "UPDATE messages SET cut_id = ?, live_tokens = ? WHERE id = ?"
            tx.execute(query, (cut_id, given.live_tokens, message_id))


def _insert(tx: Connection, table: str, values: Mapping[str, object]) -> int:
    marks = ", ".join(f":{column}" for column in values)
    query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})"
    return tx.execute(query, values).lastrowid or 0
