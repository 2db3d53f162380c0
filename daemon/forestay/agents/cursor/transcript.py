"""Cursor: one message a line, with no ids, times or results. The file's path names the session.

A resume rewrites the file, so a message is named by its text and by how often that came before.
"""

import os
import re
from collections import Counter
from pathlib import Path

from forestay.agents.cursor.tools import tool_output
from forestay.agents.editor import Editor
from forestay.agents.events import digest
from forestay.agents.transcripts.fields import Record, blocks, mapping, string, texts, timestamp
from forestay.agents.transcripts.reader import Reader, State

_TRANSCRIPTS = "agent-transcripts"
_HIDDEN_REASONING = "[REDACTED]"
_CONTEXT_ALONE = re.compile(r"<([a-z_]+)>.*</[a-z_]+>", re.DOTALL)


class CursorReader(Reader):
    def __init__(self, editor: Editor, state: State) -> None:
        super().__init__(editor, state)
        self._seen: Counter[str] = Counter()

    @staticmethod
    def recognises(record: Record) -> bool:
        if record.get("type") == "turn_ended":
            return "status" in record
        is_message = "role" in record and "content" in mapping(record.get("message"))
        return "composerId" in record or (is_message and "content" not in record)

    @property
    def settled(self) -> bool:
        return False

    def read(self, record: Record) -> bool:
        state, role = self.state, record.get("role")
        if "composerId" in record:  # What leads a session of the database.
            state.session, state.agent = string(record["composerId"]), string(record.get("agent"))
            state.folder = string(record.get("folder"))
            return True
        if not state.session:
            folder = self.path.parent
            is_subagent = folder.name == "subagents"
            state.session = folder.parent.name if is_subagent else self.path.stem
            state.agent = self.path.stem if is_subagent else ""
        message = mapping(record.get("message"))
        content, self._time = blocks(message.get("content")), timestamp(record.get("timestamp"))
        self._check_shape(content)
        if role == "user" and (typed := _typed("\n".join(texts(content)))):
            self._user(self._named(typed), [typed])
        elif role == "assistant":
            said = "\n".join(texts(content)).strip().removesuffix(_HIDDEN_REASONING).strip()
            self._answer(self._named(said), [said])
            for block in content:
                if block.get("type") == "tool_use":
                    self._tool(block)
        is_message = role in ("user", "assistant") and "content" in message
        return is_message or record.get("type") == "turn_ended"

    def folder(self, path: Path, known: list[str]) -> str:
        projects = [each.parent for each in path.parents if each.name == _TRANSCRIPTS]
        if self.state.folder or not projects:
            return self.state.folder
        slug = projects[0].name
        found = next((each for each in known if _slug(each) == slug), None) or _find("/", slug)
        return found or "/" + slug.replace("-", "/")

    def _tool(self, block: Record) -> None:
        call = self.editor.tools.call(string(block.get("name")), block.get("input"))
        name = self._named(self.editor.call_mark(call))
        self._call(name, name, call)
        if "output" in block:
            output, failed = tool_output(block["output"], call)
            self._result(name, name, output, failed or bool(block.get("is_error")))

    def _named(self, text: str) -> str:
        mark = digest(self.state.session, self.state.agent, *text.split())
        self._seen[mark] += 1
        return digest(mark, self._seen[mark])


def _typed(text: str) -> str:
    """Find the user's words among the files, rules and times that Cursor sends with them."""
    _, found, rest = text.partition("<user_query>")
    if found:
        return (rest.rpartition("</user_query>")[0] or rest).strip()
    return "" if _CONTEXT_ALONE.fullmatch(text.strip()) else text.strip()


def _slug(path: str) -> str:
    return re.sub("[^A-Za-z0-9]+", "-", path).strip("-")


def _find(folder: str, slug: str) -> str | None:
    """Find the folder below this one that a slug spells, or else the repository that held it."""
    if not slug:
        return folder
    try:
        names = sorted(os.listdir(folder), key=len, reverse=True)
    except OSError:
        return None
    for name in names:
        path, start = os.path.join(folder, name), _slug(name)
        fits = start and f"{slug}-".startswith(f"{start}-") and os.path.isdir(path)
        if fits and (found := _find(path, slug[len(start) + 1 :])):
            return found
    is_nested_worktree = slug.startswith(("worktrees-", "cursor-worktrees-", "claude-worktrees-"))
    return folder if is_nested_worktree and os.path.exists(f"{folder}/.git") else None
