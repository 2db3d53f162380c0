"""What the readers of all formats share: building events and joining results to their calls."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from forestay.agents.editor import Editor
from forestay.agents.events import AgentSession, Event, Kind, Origin, digest
from forestay.agents.tools import ToolCall, plain_text
from forestay.agents.transcripts.fields import Record, string
from forestay.agents.transcripts.strangers import hides_text

_CALLS_REMEMBERED = 256
_PROMPTS_REMEMBERED = 100


@dataclass(slots=True)
class State:
    """What it takes to go on reading in the middle of a file. It is stored, so holds no text."""

    session: str = ""
    agent: str = ""
    folder: str = ""
    folder_hash: str = ""
    turn: str = ""
    chain: str = ""
    """A digest of what came before, which names records that have no id."""
    start: int = 0
    """Records numbered below this are a copy of another session's."""
    echoes: str = ""
    """Digests of recent messages that the client is about to write a second time, spaced."""
    prompts: str = ""
    """The latest prompts that stand, each as `KEY:PARENT`, spaced. An undo goes back to one."""
    forked_from: str = ""
    branch: str = ""
    commit: str = ""
    unattended: bool = False
    """Whether the editor started this run for itself, so that nobody typed its prompts."""


class Reader(ABC):
    rewinds_by_rewriting = False
    """Whether the editor takes turns back by writing its file anew without them."""

    def __init__(self, editor: Editor, state: State) -> None:
        self.editor = editor
        self.path = Path()
        self.state = state
        self.events: list[Event] = []
        self.unread = 0
        """Messages of a known kind whose text has a shape that we do not know."""
        self._time: float | None = None
        self._calls: dict[str, ToolCall] = {}
        self._unanswered: set[str] = set()
        self._prompt_before: dict[str, str] = {}

    @staticmethod
    @abstractmethod
    def recognises(record: Record) -> bool:
        """Whether this record shows that the file is in this format."""

    @abstractmethod
    def read(self, record: Record) -> bool:
        """Add the record's events. False if the record is of an unknown kind."""

    def finish(self) -> None:  # noqa: B027
        """Add what was held back in wait of the next record."""

    def folder(self, path: Path, known: list[str]) -> str:
        """Return where the agent was started. `known` lists the checkouts on this machine."""
        return self.state.folder

    @property
    def settled(self) -> bool:
        """Whether a new reader with this `state` would read the rest of the file as we would."""
        return not self._unanswered

    def _emit(
        self,
        kind: Kind,
        name: str,
        text: str,
        call_id: str = "",
        call: ToolCall | None = None,
        failed: bool = False,
        **more: Any,
    ) -> None:
        """Add an event. `name` is the same in every copy of the record, and no other's."""
        state = self.state
        session = AgentSession(self.editor.name, state.session, state.agent)
        more |= {"forked_from": state.forked_from, "head": (state.branch, state.commit)}
        what = (kind, text, self._time, state.turn, call_id, call, failed)
        self.events.append(Event(session, "transcript", self._key(kind, name), *what, **more))

    def _check_shape(self, content: object, *, required: bool = False) -> None:
        """Count a message as unread if its text cannot be found."""
        self.unread += hides_text(content) or (required and content is None)

    def _key(self, kind: Kind, name: str) -> str:
        return digest(self.editor.name, kind, name)

    def _user(
        self, name: str, texts: Iterable[str], *, typed: bool = True, parent: str = ""
    ) -> Event | None:
        """Add a turn in the user's role. Return its prompt, if a person typed any of it."""
        typed = typed and not self.state.unattended
        turns = [turn for turn in map(self.editor.notices.user_turn, texts) if turn.text]
        if notices := [turn for turn in turns if not (typed and turn.kind == "prompt")]:
            origin: Origin = max(turn.origin for turn in notices)
            self._emit("notice", name, "\n".join(turn.text for turn in notices), origin=origin)
        if not (words := [turn.text for turn in turns if turn not in notices]):
            return None
        if not self.state.agent:
            self._unanswered.clear()  # Some calls never get a result.
            self._follow_rewind(self._key("prompt", name), parent)
        self._emit("prompt", name, "\n".join(words))
        return self.events[-1]

    def _link(self, record: str) -> None:
        """Note a record that a later prompt may name as its parent."""
        self._prompt_before[record] = self.state.prompts.rpartition(" ")[2]

    def _follow_rewind(self, key: str, parent: str) -> None:
        """Undo the prompts that lie between a new one and its parent, and remember the new one."""
        if any(each.startswith(key) for each in self.state.prompts.split()):
            return  # The same record again.
        self._rewind_to(parent)
        latest = self.state.prompts.split()[1 - _PROMPTS_REMEMBERED :]
        self.state.prompts = " ".join([*latest, f"{key}:{_short(parent)}"])

    def _rewind_to(self, parent: str) -> None:
        """Undo the prompts that came after a record."""
        standing, mark = self.state.prompts.split(), _short(parent)
        siblings = [at for at, each in enumerate(standing) if mark and each.endswith(f":{mark}")]
        if siblings:
            self._undo(len(standing) - siblings[0])
        elif (before := self._prompt_before.get(parent)) in standing:
            self._undo(len(standing) - 1 - standing.index(before))

    def undo_missing(self, earlier: State) -> None:
        """Undo the prompts that stood before the file was rewritten, and are no longer in it."""
        before, now = earlier.prompts.split(), self.state.prompts.split()
        if not (self.rewinds_by_rewriting and earlier.session == self.state.session):
            return
        # Only the latest prompts are remembered, so the oldest of them may merely be out of sight.
        lasting = [at for at, each in enumerate(before) if each in now]
        if lasting or len(now) < _PROMPTS_REMEMBERED:
            self.state.agent = ""
            for each in before[max(lasting, default=-1) + 1 :]:
                self._emit("prompt", "", "", undone=True, alias=each.partition(":")[0])

    def _undo(self, turns: int) -> None:
        """Take back the last few prompts, with the work that followed each."""
        standing = self.state.prompts.split()
        kept = max(len(standing) - turns, 0)
        for each in standing[kept:]:
            self._emit("prompt", "", "", undone=True, alias=each.partition(":")[0])
        self.state.prompts = " ".join(standing[:kept])

    def _undo_from(self, name: str) -> None:
        keys = [each.partition(":")[0] for each in self.state.prompts.split()]
        if (key := self._key("prompt", name)) in keys:
            self._undo(len(keys) - keys.index(key))

    def _answer(self, name: str, texts: Iterable[str]) -> None:
        if (text := "\n".join(texts)).strip():
            self._emit("answer", name, text)

    def _call(self, name: str, call_id: str, call: ToolCall) -> None:
        self._calls[call_id] = call
        self._unanswered.add(call_id)
        if len(self._calls) > _CALLS_REMEMBERED:
            oldest = next(iter(self._calls))
            del self._calls[oldest]
            self._unanswered.discard(oldest)
        self._emit("call", name, call.text, call_id, call)

    def _result(self, name: str, call_id: str, text: str, failed: bool = False) -> None:
        self._unanswered.discard(call_id)
        call = self._calls.get(call_id)
        text = self.editor.notices.without_injections(text)
        self._emit("result", name, text, call_id, call, failed)
        if (turn := self.editor.notices.decision(call, text, failed)) and turn.text:
            self._emit(turn.kind, f"{name}{turn.origin}", turn.text, origin=turn.origin)

    def _tool_blocks(self, name: str, blocks: list[Record]) -> None:
        """Calls and results as Anthropic's API spells them."""
        for block in blocks:
            if block.get("type") == "tool_use":
                call_id = string(block.get("id"))
                call = self.editor.tools.call(string(block.get("name")), block.get("input"))
                self._call(name + call_id, call_id, call)
            elif block.get("type") == "tool_result":
                call_id, text = string(block.get("tool_use_id")), plain_text(block.get("content"))
                self._result(name + call_id, call_id, text, bool(block.get("is_error")))


def _short(parent: str) -> str:
    return digest(parent)[:8] if parent else ""


def with_exit_code(output: str, code: object) -> tuple[str, bool]:
    """A command's output, led by its exit code if it failed, and whether it did."""
    failed = isinstance(code, int) and code != 0
    return f"Exit code {code}\n{output}" if failed else output, failed
