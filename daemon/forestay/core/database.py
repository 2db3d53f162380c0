"""One SQLite file, one writer and a few readers, each on a thread of its own.

A transaction is a plain function that runs whole on its connection's thread. That costs one hop
between threads instead of one for each statement, and no task can be cancelled halfway through.
"""

import asyncio
import sqlite3
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import aiosqlite

from forestay.base.errors import ForestayError
from forestay.base.home import Home
from forestay.core.faults import storage_fault

T = TypeVar("T")
Work = Callable[[sqlite3.Connection], T]
Outcome = tuple[Any, Exception | None]

_READERS = 3
_LARGEST_GROUP = 64


def connect(path: Path, *, read_only: bool = False) -> sqlite3.Connection:
    connection = sqlite3.connect(
        f"{path.as_uri()}?mode={'ro' if read_only else 'rwc'}",
        uri=True,
        isolation_level=None,
        cached_statements=256,
    )
    connection.row_factory = sqlite3.Row
    # Temporary files would leave users' text outside the state folder.
    connection.execute("PRAGMA temp_store = MEMORY")
    if read_only:
        # Any write empties a reader's cache, so a large one only holds memory.
        connection.execute("PRAGMA cache_size = -512")
    else:
        # On macOS a commit reaches the drive only with `fullfsync`. Elsewhere that does nothing.
        connection.executescript("""
            PRAGMA fullfsync = ON;
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = FULL;
            PRAGMA foreign_keys = ON;
            PRAGMA secure_delete = ON;
            PRAGMA journal_size_limit = 8388608;
        """)
    return connection


class _Connection(aiosqlite.Connection):
    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        super().__init__(partial(connect, path, read_only=read_only), iter_chunk_size=64)

    async def run(self, work: Work[T]) -> T:
        return cast(T, await self._execute(work, self._conn))  # type: ignore[no-untyped-call]

    def start(self, work: Work[None]) -> None:
        """Start work that reports back by itself, once the event loop has finished this turn.

        Until then the thread would only compete with the requests that are about to join it.
        """
        asyncio.get_running_loop().call_soon(self._tx.put_nowait, (None, partial(work, self._conn)))


class _Write(NamedTuple):
    work: Work[Any]
    future: asyncio.Future[Any]
    then: Callable[[], None] | None


class Database:
    def __init__(
        self, home: Home, writer: _Connection, readers: list[_Connection], own: sqlite3.Connection
    ) -> None:
        self.fault: str | None = None
        """What went wrong with the storage, until a later commit succeeds."""
        self._damage: ForestayError | None = None
        self._home = home
        self._writer = writer
        self._on_event_loop = own
        self._idle_readers: asyncio.LifoQueue[_Connection] = asyncio.LifoQueue()
        for reader in readers:
            self._idle_readers.put_nowait(reader)
        self._queued: deque[_Write] = deque()
        self._loop = asyncio.get_running_loop()

    async def read(self, work: Work[T]) -> T:
        """Run `work` on one consistent snapshot."""
        reader = await self._idle_readers.get()
        try:
            return await reader.run(partial(_in_snapshot, work))
        except sqlite3.Error as error:
            raise self._explained(error) from error
        finally:
            self._idle_readers.put_nowait(reader)

    def read_on_event_loop(self, work: Work[T]) -> T:
        """Read a few rows by key, right here. In WAL mode a reader never waits for the writer,
        and the hop to a thread would cost more than the read.
        """
        try:
            return _in_snapshot(work, self._on_event_loop)
        except sqlite3.Error as error:
            raise self._explained(error) from error

    def write(self, work: Work[T], then: Callable[[], None] | None = None) -> asyncio.Future[T]:
        """Run `work` all or nothing. The future is done once the commit is on disk.

        Cancelling the future stops neither the commit nor `then`, which follows a good one.
        """
        future: asyncio.Future[T] = self._loop.create_future()
        self._queued.append(_Write(work, future, then))
        self._writer.start(self._commit_queued)
        return future

    async def between_transactions(self, work: Work[T]) -> T:
        """Run what SQLite forbids inside a transaction, such as a checkpoint, on the writer."""
        self._refuse_if_damaged()
        try:
            return await self._writer.run(work)
        except sqlite3.Error as error:
            raise self._explained(error) from error

    def _commit_queued(self, connection: sqlite3.Connection) -> None:
        """On the writer's thread. Writes that arrive during one flush to disk share the next."""
        group = [self._queued.popleft() for _ in range(min(len(self._queued), _LARGEST_GROUP))]
        if not group:
            return
        try:
            self._refuse_if_damaged()
            outcomes, stored = _in_one_commit([write.work for write in group], connection)
        except Exception as error:  # noqa: BLE001 - raised to every waiting caller
            outcomes, stored = [(None, error)] * len(group), False
        if stored and not self._damage:
            self.fault = None
        outcomes = [(value, error and self._explained(error)) for value, error in outcomes]
        self._loop.call_soon_threadsafe(_settle, group, outcomes)

    def _refuse_if_damaged(self) -> None:
        if self._damage:  # Writing on would spread it, and be lost when a backup is restored.
            raise self._damage.with_traceback(None)

    def _explained(self, error: Exception) -> Exception:
        fault = storage_fault(error, self._home)
        if fault:
            self.fault = fault.message
            if fault.code == "damaged":
                self._damage = fault
        return fault or error


@asynccontextmanager
async def open_database(home: Home) -> AsyncIterator[Database]:
    async with AsyncExitStack() as stack:
        # The writer finishes its queue and closes last, which folds the log into the file.
        connections = [_Connection(home.database, read_only=n > 0) for n in range(1 + _READERS)]
        for connection in connections:
            await stack.enter_async_context(connection)
        own = stack.enter_context(closing(connect(home.database, read_only=True)))
        yield Database(home, connections[0], connections[1:], own)


def _settle(group: list[_Write], outcomes: list[Outcome]) -> None:
    for (_, future, then), (value, error) in zip(group, outcomes, strict=True):
        if then and not error:
            then()
        if future.cancelled():
            continue
        if error:
            future.set_exception(error)
        else:
            future.set_result(value)


def _run(work: Work[T], connection: sqlite3.Connection) -> T:
    try:
        return work(connection)
    except StopIteration as error:  # A future refuses to carry it, so its caller would never wake.
        raise RuntimeError("A transaction raised StopIteration") from error


def _in_snapshot(work: Work[T], connection: sqlite3.Connection) -> T:
    connection.execute("BEGIN")
    try:
        return _run(work, connection)
    finally:
        connection.rollback()


def _in_one_commit(
    works: list[Work[Any]], connection: sqlite3.Connection
) -> tuple[list[Outcome], bool]:
    changes_before = connection.total_changes
    connection.execute("BEGIN IMMEDIATE")
    try:
        if len(works) == 1:
            outcomes: list[Outcome] = [(_run(works[0], connection), None)]
        else:
            outcomes = [_in_savepoint(work, connection) for work in works]
        connection.execute("COMMIT")
    except BaseException:
        connection.rollback()
        raise
    return outcomes, connection.total_changes != changes_before


def _in_savepoint(work: Work[Any], connection: sqlite3.Connection) -> Outcome:
    connection.execute("SAVEPOINT work")
    try:
        outcome: Outcome = (_run(work, connection), None)
    except Exception as error:
        if not connection.in_transaction:
            raise  # SQLite rolled the whole group back, as it does when the disk is full.
        connection.execute("ROLLBACK TO work")
        outcome = (None, error)
    connection.execute("RELEASE work")
    return outcome
