"""A transcript file of any known format, read in batches from a position."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from forestay.agents.editor import StoredSession
from forestay.agents.events import Event, digest, storable
from forestay.agents.known import EDITORS
from forestay.agents.transcripts.chat import Chat
from forestay.agents.transcripts.documents import read_header, read_messages
from forestay.agents.transcripts.fields import Record
from forestay.agents.transcripts.files import read_lines
from forestay.agents.transcripts.lines import Line
from forestay.agents.transcripts.reader import Reader, State
from forestay.agents.transcripts.strangers import record_holds_conversation

_FORMATS = {each.name: (each, each.reader) for each in (*EDITORS.values(), Chat()) if each.reader}
# Small enough that storing one batch does not keep other clients waiting.
BATCH_EVENTS = 50
BATCH_CHARACTERS = 128 * 1024
_BATCH_LINES = 2000
_PROBLEMS_KEPT = 5
_SEAM_BYTES = 256


@dataclass(frozen=True, slots=True)
class Position:
    """A point between two lines, from which a later read can go on."""

    offset: int = 0
    line: int = 0
    seam: str = ""
    """A digest of the bytes before `offset`, which shows whether the file was rewritten."""
    client: str = ""
    state: State = field(default_factory=State)


class Transcript:
    def __init__(
        self, path: Path, position: Position | None = None, *, stored: StoredSession | None = None
    ) -> None:
        """`stored` reads one session, where the file is an editor's database."""
        self.path, self._stored = path, stored
        self._rewritten: State | None = None
        if position is None or position.seam != _seam(path, position.offset):
            self._rewritten, position = position.state if position else None, Position()
        self.header = None if position.offset or stored else read_header(path)
        """The fields of a file that is one document, but for its messages."""
        self._start = position
        self._resume = (position.offset, position.line, position.state)
        self._reader: Reader | None = None
        if position.client in _FORMATS:
            editor, reader = _FORMATS[position.client]
            self._reader = reader(editor, replace(position.state))
            self._reader.path = path
        self.bytes_read = position.offset
        self.unknown = 0
        """Records of a kind that we do not know."""
        self._unknown_conversation = 0
        self.damaged = 0
        """Lines that could not be read whole. `problems` describes the first few."""
        self.problems: list[str] = []
        self.unfinished_line: int | None = None

    @property
    def client(self) -> str:
        """The format, or nothing while no record has shown it."""
        return self._reader.editor.name if self._reader else ""

    @property
    def unread(self) -> int:
        """How many records seem to hold conversation in a shape that we do not know."""
        return self._unknown_conversation + (self._reader.unread if self._reader else 0)

    def folder(self, known: list[str]) -> str:
        """Return where the agent was started, if the records say. `known` lists the checkouts."""
        return self._reader.folder(self.path, known) if self._reader else ""

    @property
    def position(self) -> Position:
        """Where to go on once the batches so far are stored. Some of them may then repeat."""
        offset, line, state = self._resume
        return Position(offset, line, _seam(self.path, offset), self.client, state)

    def batches(self) -> Iterator[list[Event]]:
        """Events that are fit to store. A batch is empty after a long run of bookkeeping."""
        batch: list[Event] = []
        characters = 0
        for count, event in enumerate(self._events(), 1):
            if event:
                batch.append(event)
                characters += len(event.text)
            full = len(batch) >= BATCH_EVENTS or characters >= BATCH_CHARACTERS
            if full or count % _BATCH_LINES == 0:
                yield batch
                batch, characters = [], 0
        yield batch

    def _events(self) -> Iterator[Event | None]:
        """None marks the end of a line."""
        for line in self._lines():
            self._read(line)
            yield from self._take()
            if line.resumable and self._reader and self._reader.settled:
                self._resume = (line.end, line.number, replace(self._reader.state))
            yield None
        if self._reader:
            self._reader.finish()
            if self._rewritten:
                self._reader.undo_missing(self._rewritten)
        yield from self._take()

    def _lines(self) -> Iterator[Line]:
        if self._stored:
            yield from self._stored()
        elif self.header is None:
            yield from read_lines(self.path, self._start.offset, self._start.line)
        else:
            yield Line(1, 0, [self.header])
            yield from read_messages(self.path)

    def _read(self, line: Line) -> None:
        if line.problem and not line.finished:
            self.unfinished_line = line.number
        elif line.problem:
            self.damaged += 1
            if len(self.problems) < _PROBLEMS_KEPT:
                self.problems.append(f"line {line.number}: {line.problem}")
        for value in line.values:
            if not (isinstance(value, dict) and self._read_record(value)):
                self.unknown += 1
                self._unknown_conversation += record_holds_conversation(value)
        self.bytes_read = line.end

    def _read_record(self, record: Record) -> bool:
        if self._reader is None:
            fitting = (
                r(editor, State()) for editor, r in _FORMATS.values() if r.recognises(record)
            )
            if (reader := next(fitting, None)) is None:
                return record.get("messages") == [] or record.get("history") == []
            self._reader, reader.path = reader, self.path
        return self._reader.read(record)

    def _take(self) -> list[Event]:
        if self._reader is None:
            return []
        events, self._reader.events = self._reader.events, []
        return [kept for event in events if (kept := storable(event))]


def _seam(path: Path, offset: int) -> str:
    with path.open("rb") as file:
        head = file.read(min(offset, _SEAM_BYTES))
        file.seek(max(0, offset - _SEAM_BYTES))
        return digest(head, file.read(min(offset, _SEAM_BYTES)))
