"""A tool call, in the same terms whichever agent made it."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, cast

from forestay.agents import env_files
from forestay.agents.patches import parse_patch
from forestay.agents.transcripts.fields import mappings
from forestay.base.redaction import redact, redact_field
from forestay.base.text import one_line
from forestay.shell.commands import sole_pipeline
from forestay.shell.files import FileChange

Action = Literal[
    "read", "search", "edit", "write", "shell", "fetch", "delegate", "todo", "ask", "plan", "other"
]
Role = Literal[
    "path", "folder", "range", "added", "removed", "patch", "edits", "proposal", "question"
]

# The plain words that editors have in common. Each declares the rest in its own `Tools`.
_USUAL_NAMES: dict[Action, str] = {
    "read": "read read_file view",
    "search": "grep glob ls list list_dir list_directory grep_search",
    "edit": "edit apply_patch patch str_replace insert",
    "write": "write write_file create create_file",
    "shell": "bash shell",
    "fetch": "web_fetch web_search",
    "delegate": "task agent",
    "todo": "todo_write",
    "ask": "question ask_user ask_user_question",
    "plan": "exit_plan_mode",
}
_USUAL_ARGUMENTS: dict[Role, str] = {
    "path": "file_path filePath path dir_path",
    "folder": "workdir dir_path directory cwd",
    "range": "offset limit start_line end_line view_range",
    "added": "new_string newString new_str content file_text",
    "removed": "old_string oldString old_str",
    "patch": "command cmd input patch",
    "edits": "edits",
    "proposal": "plan",
    "question": "question",
}
_NOT_TEXT = frozenset({"type", "source", "image_url", "inlineData", "encrypted_content"})
_MAX_DEPTH = 32

_OWN_TOOL = re.compile(r"(?:mcp_{1,2})?forestay(?:__|[-_./])(\w+)")
_OWN_COMMANDS = ("brief", "search", "call", "cuts")


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    action: Action = "other"
    text: str = ""
    """The arguments' values, each starting on a line of its own."""
    paths: tuple[str, ...] = ()
    """As the agent gave them, so possibly relative to its folder."""
    command: str = ""
    changes: tuple[FileChange, ...] = ()
    folder: str = ""
    """Where the command runs, if the call says so."""
    partial: bool = False
    """Whether a read asks for only some of the file's lines."""
    proposal: str = ""
    """What the user is asked to decide: a plan, or questions with one on each line."""
    detached: bool = False
    """Whether the command goes on in the background, so that its result tells no outcome."""

    @property
    def added(self) -> str:
        return "\n".join(change.added for change in self.changes if change.added)

    @property
    def removed(self) -> str:
        return "\n".join(change.removed for change in self.changes if change.removed)

    @property
    def forestay_tool(self) -> str | None:
        """Which of our MCP tools this is, without the client's prefix."""
        match = _OWN_TOOL.fullmatch(self.name)
        return match[1] if match else None

    @property
    def is_forestay(self) -> bool:
        """Whether the result is our own text, by MCP or from our command line."""
        run = sole_pipeline(self.command) if "forestay" in self.command else None
        if run and run.program == "forestay":
            return any(name in _OWN_COMMANDS for name in run.arguments[:1])
        return bool(self.forestay_tool)

    @property
    def shows_env_file(self) -> bool:
        return any(map(env_files.is_env_file, self.paths)) or env_files.printed_by(self.command)

    def redacted(self, withheld: str) -> "ToolCall":
        """Without secrets, and with `withheld` in place of what it writes to a .env file."""
        if any(env_files.is_env_file(change.path) for change in self.changes):
            changes = tuple(FileChange(change.path, change.kind) for change in self.changes)
            return replace(
                self, text="\n".join([*self.paths, withheld]), command="", changes=changes
            )
        if env_files.written_by(self.command):
            command = redact(env_files.without_values(self.command))
            return replace(self, text=command, command=command)
        text = redact(self.text)
        if text == self.text:
            return self
        changes = tuple(
            replace(change, added=redact(change.added), removed=redact(change.removed))
            for change in self.changes
        )
        paths = tuple(map(redact, self.paths))
        texts = {name: redact(getattr(self, name)) for name in ("command", "folder", "proposal")}
        return replace(self, text=text, paths=paths, changes=changes, **cast(Any, texts))


class Tools:
    """What one editor calls its tools and their arguments, beyond the usual names."""

    def __init__(
        self,
        names: Mapping[str, Action] | None = None,
        arguments: Mapping[str, Role] | None = None,
    ) -> None:
        self._names, self._arguments = dict(names or {}), dict(arguments or {})
        usual = {name: action for action, words in _USUAL_NAMES.items() for name in words.split()}
        self._actions = {_plain(name): action for name, action in (usual | self._names).items()}
        self._keys = {role: words.split() for role, words in _USUAL_ARGUMENTS.items()}
        for key, role in self._arguments.items():
            self._keys[role].append(key)

    def __or__(self, other: "Tools") -> "Tools":
        return Tools(self._names | other._names, self._arguments | other._arguments)

    def call(self, name: str, arguments: object) -> ToolCall:
        """Normalise a call. `arguments` is an object, JSON text of one, or a tool's raw input."""
        given = decoded(arguments)
        fields: Mapping[str, Any] = given if isinstance(given, dict) else {"input": given}
        # In this family of tools, the argument `command` is the verb.
        verb = _first(fields, ["command"]) if name.startswith("str_replace_") else name
        action = self._actions.get(_plain(verb), "other")
        if action == "shell":
            return self._shell_call(name, fields)
        if action in ("ask", "plan"):
            return ToolCall(name, action, plain_text(fields), proposal=self._proposal(fields))
        paths = self._paths(fields)
        changes = self._changes(action, paths, fields) if action in ("edit", "write") else ()
        partial = action == "read" and any(fields.get(key) for key in self._keys["range"])
        paths = _paths_of(changes) or paths
        # A tool that we do not know, such as another MCP server's, may run a shell line too.
        command = _first(fields, ["command", "cmd"]) if action == "other" else ""
        return ToolCall(name, action, plain_text(fields), paths, command, changes, partial=partial)

    def _shell_call(self, name: str, fields: Mapping[str, Any]) -> ToolCall:
        command = _command(fields)
        changes = parse_patch(command) if "apply_patch" in command else ()
        rest = {key: value for key, value in fields.items() if key not in ("command", "cmd")}
        text = plain_text([command, rest]) if "input" not in fields else command
        folder = _first(fields, self._keys["folder"])
        detached = any(
            value is True for key, value in fields.items() if "background" in key.lower()
        )
        paths = _paths_of(changes)
        return ToolCall(name, "shell", text, paths, command, changes, folder, detached=detached)

    def _proposal(self, fields: Mapping[str, Any]) -> str:
        asked = mappings(fields.get("questions")) or [dict(fields)]
        questions = (one_line(_first(each, self._keys["question"])) for each in asked)
        return _first(fields, self._keys["proposal"]) or "\n".join(filter(None, questions))

    def _paths(self, fields: Mapping[str, Any]) -> tuple[str, ...]:
        if path := _first(fields, self._keys["path"]):
            return (path,)
        several = fields.get("paths") or fields.get("include")
        return tuple(p for p in several if isinstance(p, str)) if isinstance(several, list) else ()

    def _changes(
        self, action: Action, paths: tuple[str, ...], fields: Mapping[str, Any]
    ) -> tuple[FileChange, ...]:
        listed = (each for key in self._keys["edits"] if isinstance(each := fields.get(key), list))
        edits = next(listed, [fields])
        changes = tuple(
            FileChange(
                path,
                "add" if action == "write" else "update",
                _first(edit, self._keys["added"]),
                _first(edit, self._keys["removed"]),
            )
            for edit in edits
            if isinstance(edit, dict)
            for path in (paths or self._paths(edit))[:1]
        )
        return changes or parse_patch(_first(fields, self._keys["patch"]))


def decoded(value: object) -> object:
    """The object or list that `value` spells in JSON, or else `value` itself."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return value


def plain_text(value: object) -> str:
    """Every piece of text in a JSON value, without images, block types and secret fields."""
    return value if isinstance(value, str) else "\n".join(_strings(value, _MAX_DEPTH))


def _strings(value: object, depth: int) -> Iterator[str]:
    if isinstance(value, str):
        if value:
            yield value
    elif isinstance(value, list) and depth:
        for item in value:
            yield from _strings(item, depth - 1)
    elif isinstance(value, dict) and depth and value.get("type") not in ("image", "audio"):
        for key, item in value.items():
            if key not in _NOT_TEXT:
                kept = redact_field(key, item) if isinstance(item, str) else item
                yield from _strings(kept, depth - 1)


def _plain(name: str) -> str:
    """Spell a tool's name so that `WebFetch` and `web_fetch` are the same."""
    return name.lower().replace("_", "")


def _first(fields: Mapping[str, Any], keys: list[str]) -> str:
    return next((value for key in keys if isinstance(value := fields.get(key), str)), "")


def _command(fields: Mapping[str, Any]) -> str:
    words = fields.get("command")
    if not isinstance(words, list):
        return _first(fields, ["command", "cmd", "input"])
    words = [word for word in words if isinstance(word, str)]
    if len(words) == 3 and words[1] in ("-c", "-lc"):
        return str(words[2])
    return shlex.join(words)


def _paths_of(changes: tuple[FileChange, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(change.path for change in changes))


tool_call = Tools().call
