"""Works out the edit that takes a file from the entries made earlier to the entries wanted now.

Uninstalling is an edit with nothing wanted. Text that cannot be parsed, or has the wrong shape,
raises ValueError.
"""

import difflib
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from forestay.agents.hooks.installation import is_our_command
from forestay.base.redaction import REDACTED, redact
from forestay.base.text import well_formed
from forestay.install.files.jsonc import JsonDocument
from forestay.install.files.jsonc_syntax import comments
from forestay.install.files.text import TextFile
from forestay.install.files.toml import TomlDocument

SIGNATURE = "Written by `forestay setup`"

# Forestay's token, present or past, wherever the user has pasted it.
_TOKEN = re.compile(r"[0-9a-f]{64}")

Keys = tuple[str, ...]

Kind = Literal[
    "server",  # our own table; keys that the user adds to it stay
    "default",  # a value, set only where the user has set none
    "item",  # one element of a list
    "hook",  # one group in an event's list, known by its command
    "handler",  # the same in a list that has no groups
    "container",  # an object or list that had to be made, or was empty
    "file",  # a whole file
]


@dataclass(frozen=True, slots=True)
class Entry:
    """One thing that Forestay wants in a settings file, or has put there."""

    kind: Kind
    keys: Keys
    value: Any
    previous: str | None = None  # once made, the source text that it took the place of

    @property
    def place(self) -> tuple[Kind, Keys, Any]:
        """Identify the entry, so that a newer form of it replaces the older one."""
        return self.kind, self.keys, self.value if self.kind == "item" else None


@dataclass(frozen=True)
class Target:
    """A file, and what Forestay wants in it."""

    path: Path
    purpose: str
    entries: Sequence[Entry]
    vital: bool = False  # it names no server, yet the editor cannot connect without it
    shared: bool = False  # another editor reads it too, so it stays until both are disconnected

    @property
    def server(self) -> Entry | None:
        return next((entry for entry in self.entries if entry.kind == "server"), None)


@dataclass(frozen=True)
class Edit:
    """A file's new text, and the entries in it that are then ours."""

    file: TextFile
    text: str | None  # None deletes the file
    made: list[Entry]

    @property
    def changes(self) -> bool:
        return self.text != self.file.text

    @property
    def verb(self) -> str:
        return "create" if self.file.text is None else "delete" if self.text is None else "update"


@dataclass(frozen=True)
class Refusal:
    """A file that was left alone, and why."""

    path: Path
    reason: str

    @classmethod
    def because(cls, path: Path, error: OSError | ValueError) -> "Refusal":
        return cls(path, getattr(error, "strerror", None) or str(error))


Outcome = Edit | Refusal


def read_setting(path: Path, *keys: str) -> Any:
    """Return the value at `keys` in a JSON or TOML file, or None if there is none."""
    kind = TomlDocument if path.suffix == ".toml" else JsonDocument
    return kind(TextFile.read(path).text or "").get(keys)


def plan_edit(path: Path, wanted: Sequence[Entry], made: Sequence[Entry], created: bool) -> Edit:
    """Plan the edit from the entries `made` to those `wanted`. `created` says we made the file."""
    file = TextFile.read(path)
    if file.text is None:
        made = []
        if not wanted:
            return Edit(file, None, [])

    if any(entry.kind == "file" for entry in (*wanted, *made)):
        return _plan_whole_file(file, wanted, made)
    merge = merge_toml if path.suffix == ".toml" else merge_json
    text, made = merge(file.text or "", wanted, made)
    return Edit(file, None if created and not text else text, made)


def diff(path: Path, before: str | None, after: str | None) -> str:
    """Return a unified diff without secrets, since nearby lines can hold other servers' keys."""
    lines = difflib.unified_diff(
        (before or "").splitlines(),
        (after or "").splitlines(),
        "/dev/null" if before is None else str(path),
        "/dev/null" if after is None else str(path),
        n=2,
        lineterm="",
    )
    return _TOKEN.sub(REDACTED, redact(well_formed("\n".join(lines))))


def _plan_whole_file(file: TextFile, wanted: Sequence[Entry], made: Sequence[Entry]) -> Edit:
    """Replace or delete a file of our own, unless the user has edited it."""
    text = wanted[0].value if wanted else None
    if file.text is not None and file.text != text:
        digest = made[0].value if made else None
        untouched = _digest(file.text) == digest if digest else SIGNATURE in file.text
        if not untouched:
            return Edit(file, file.text, list(made) if wanted else [])
    return Edit(file, text, [Entry("file", (), _digest(text))] if text else [])


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def merge_json(
    text: str, wanted: Sequence[Entry], made: Sequence[Entry]
) -> tuple[str, list[Entry]]:
    """Return the edited JSON, and the entries in it that are now ours."""
    merge = _JsonMerge(JsonDocument(text), made)
    for entry in wanted:
        merge.add(entry)
    merge.undo_all_but(wanted)
    return merge.document.text, list(merge.made.values())


def merge_toml(
    text: str, wanted: Sequence[Entry], made: Sequence[Entry]
) -> tuple[str, list[Entry]]:
    """Return the edited TOML, and our one entry in it, which is the server's table."""
    document = TomlDocument(text)
    if not wanted:
        for old in made:
            document.remove(old.keys)
            if old.previous:
                document.restore(old.previous)
            document.bring_back()
        return document.text, []

    [entry] = wanted
    if made and isinstance(document.get(entry.keys), dict):
        _update(document, entry.keys, made[0].value, entry.value)
        return document.text, [replace(entry, previous=made[0].previous)]

    previous = document.source(entry.keys)
    if previous and document.get(entry.keys) is not None:
        raise ValueError(f"{'.'.join(entry.keys)} is taken, inside an inline table")
    document.set_aside(entry.keys)
    document.set(entry.keys, entry.value)
    return document.text, [replace(entry, previous=previous)]


def assume_made(wanted: Sequence[Entry]) -> list[Entry]:
    """List what an earlier setup must have made, for when its receipt is lost."""
    made = []
    for entry in wanted:
        made += [Entry("container", keys, empty) for keys, empty in _containers(entry) if keys]
        made.append(replace(entry, value=None) if entry.kind == "file" else entry)
    return made


class _JsonMerge:
    def __init__(self, document: JsonDocument, made: Sequence[Entry]) -> None:
        self.document = document
        self.made = {entry.place: entry for entry in made}

    def add(self, entry: Entry) -> None:
        for keys, empty in _containers(entry):
            self._open(keys, empty, for_default=entry.kind == "default" and keys == entry.keys[:-1])

        document, old = self.document, self.made.get(entry.place)
        present = document.get(entry.keys)
        match entry.kind:
            case "server" if old and isinstance(present, dict):
                _update(document, entry.keys, old.value, entry.value)
                self._record(replace(entry, previous=old.previous))
            case "server":
                previous = document.source(entry.keys) if document.has(entry.keys) else None
                document.set(entry.keys, entry.value)
                self._record(replace(entry, previous=old.previous if old else previous))
            case "default" if not document.has(entry.keys):
                document.set(entry.keys, entry.value)
                self._record(entry)
            case "item" if entry.value not in present:
                document.append(entry.keys, entry.value)
                self._record(entry)
            case "hook":
                self._add_hook(entry, old)
            case "handler":
                self._add_handler(entry)

    def undo_all_but(self, wanted: Sequence[Entry]) -> None:
        places = {entry.place for entry in wanted}
        places |= {("container", keys, None) for entry in wanted for keys, _ in _containers(entry)}
        unwanted = [entry for place, entry in self.made.items() if place not in places]
        for entry in sorted(unwanted, key=lambda e: (e.kind == "container", -len(e.keys))):
            del self.made[entry.place]
            if self.document.has(entry.keys):
                self._undo(entry)

    def _record(self, entry: Entry) -> None:
        self.made[entry.place] = entry

    def _open(self, keys: Keys, empty: Any, for_default: bool) -> None:
        """Make sure of an object or list at `keys`, noting what stood there."""
        document = self.document
        present = document.get(keys)
        if isinstance(present, type(empty)) and present:
            return

        previous = document.source(keys) if document.has(keys) else None
        if for_default and isinstance(present, str):
            # Where defaults are keyed by pattern, "ask" is short for {"*": "ask"}.
            document.set(keys, {"*": present})
        elif present is None:
            document.set(keys, empty)
        elif present != empty:
            shape = "an object" if empty == {} else "a list"
            raise ValueError(f'expected {shape} at "{".".join(keys)}"')
        container = Entry("container", keys, document.get(keys), previous)
        self.made.setdefault(container.place, container)

    def _add_hook(self, entry: Entry, old: Entry | None) -> None:
        groups = self.document.get(entry.keys)
        ours = our_handlers(groups)
        if not ours:
            self.document.append(entry.keys, entry.value)
        else:
            # In place, since an editor may tie its approval of a hook to the hook's position.
            group, index = ours[0]
            [handler] = entry.value["hooks"]
            shared = len(groups[group]["hooks"]) > 1
            outdated = old is None or old.value != entry.value
            if outdated and not shared and groups[group] != entry.value:
                self.document.set((*entry.keys, group), entry.value)
            elif groups[group]["hooks"][index]["command"] != handler["command"]:
                self.document.set((*entry.keys, group, "hooks", index), handler)
        self._record(entry)

    def _add_handler(self, entry: Entry) -> None:
        handlers = self.document.get(entry.keys)
        if not (ours := _our_places(handlers)):
            self.document.append(entry.keys, entry.value)
        elif handlers[ours[0]]["command"] != entry.value["command"]:
            self.document.set((*entry.keys, ours[0], "command"), entry.value["command"])
        self._record(entry)

    def _undo(self, entry: Entry) -> None:
        document, keys = self.document, entry.keys
        present = document.get(keys)
        match entry.kind:
            case "item" if isinstance(present, list) and entry.value in present:
                document.remove((*keys, present.index(entry.value)))
            case "hook" if isinstance(present, list):
                for group, index in reversed(our_handlers(present)):
                    shared = len(document.get((*keys, group, "hooks"))) > 1
                    document.remove((*keys, group, "hooks", index) if shared else (*keys, group))
            case "handler" if isinstance(present, list):
                for index in reversed(_our_places(present)):
                    document.remove((*keys, index))
            case "server":
                self._put_back(entry)
            case "default" | "container" if present == entry.value:
                if document.comments(keys) == comments(entry.previous or ""):
                    self._put_back(entry)

    def _put_back(self, entry: Entry) -> None:
        if entry.previous is None:
            self.document.remove(entry.keys)
        else:
            self.document.restore(entry.keys, entry.previous)


def _containers(entry: Entry) -> list[tuple[Keys, Any]]:
    """List the objects, and the list, that an entry lies in, from the top down."""
    objects: list[tuple[Keys, Any]] = [(entry.keys[:n], {}) for n in range(len(entry.keys))]
    return [*objects, (entry.keys, [])] if entry.kind in ("item", "hook", "handler") else objects


def our_handlers(groups: list[Any]) -> list[tuple[int, int]]:
    """Find each hook that runs Forestay, as its group and its place in the group."""
    return [
        (position, index)
        for position, group in enumerate(groups)
        if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        for index in _our_places(group["hooks"])
    ]


def _our_places(handlers: list[Any]) -> list[int]:
    return [
        index
        for index, handler in enumerate(handlers)
        if isinstance(handler, dict) and is_our_command(str(handler.get("command")))
    ]


def _update(
    document: JsonDocument | TomlDocument, keys: Keys, old: dict[str, Any], new: dict[str, Any]
) -> None:
    """Change our keys of a table and leave the user's."""
    present = document.get(keys)
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(present.get(key), dict):
            _update(document, (*keys, key), old.get(key, {}), value)
        elif present.get(key) != value:
            document.set((*keys, key), value)
    for key in (old.keys() - new.keys()) & present.keys():
        document.remove((*keys, key))
