"""Edits JSON with comments in place, in the file's own style.

`remove` is the exact inverse of `add`, except that it cannot know how an empty container was
spelled. Callers keep that with `source` and put it back with `restore`.
"""

import json
import re
from typing import Any

from forestay.install.files.jsonc_syntax import Node, comments, parse

Keys = tuple[str | int, ...]

_REST_OF_LINE = re.compile(r"(?:[ \t]+|/\*[\s\S]*?\*/|//[^\r\n]*)*+(?=\r?\n)")
_LINE_BREAK = re.compile(r"\r?\n")


class JsonDocument:
    def __init__(self, text: str) -> None:
        self.text = text
        self._root = parse(text)
        if self._root and not isinstance(self._root.value, dict):
            raise ValueError("expected an object at the top")

    def has(self, keys: Keys) -> bool:
        return self._find(keys) is not None

    def get(self, keys: Keys) -> Any:
        node = self._find(keys)
        return node.value if node else None

    def source(self, keys: Keys) -> str:
        node = self._node(keys)
        return self.text[node.start : node.end]

    def comments(self, keys: Keys) -> list[str]:
        return comments(self.source(keys))

    def restore(self, keys: Keys, source: str) -> None:
        node = self._node(keys)
        self._splice((node.start, node.end, source))

    def set(self, keys: Keys, value: Any) -> None:
        """Replace the value at `keys`, or add it as its object's last member."""
        if node := self._find(keys):
            spread = "\n" in self.source(keys if node.children else keys[:-1])
            self.restore(keys, self._render(value, self._indent_at(node.lead) if spread else None))
        elif keys:
            self._add(self._node(keys[:-1]), f"{self._render(keys[-1], None)}{self._colon}", value)
        else:
            # A file of comments alone may end in one, which would swallow the object.
            lead = self._newline if self.text else ""
            end = len(self.text)
            self._splice((end, end, lead + self._render(value, "") + self._newline))

    def append(self, keys: Keys, value: Any) -> None:
        self._add(self._node(keys), "", value)

    def remove(self, keys: Keys) -> None:
        node = self._node(keys)
        if not keys:
            before, after = self.text[: node.start], self.text[node.end :]
            newline = self._newline
            self._splice(
                (0, len(self.text), before.removesuffix(newline) + after.removeprefix(newline))
            )
            return

        siblings = self._node(keys[:-1]).children
        cuts = [(self._start_of_gap(node), node.end, "")]
        if node.comma is not None:
            cuts.append((node.comma, node.comma + 1, ""))
        elif len(siblings) > 1 and (comma := siblings[-2].comma) is not None:
            cuts.insert(0, (comma, comma + 1, ""))
        self._splice(*cuts)

    def _start_of_gap(self, node: Node) -> int:
        """Where the space that goes with `node` starts."""
        before = self.text[: node.lead].rstrip(" \t")
        if not before.endswith("\n"):
            return len(before) if before.endswith(",") else node.lead
        after = node.end if node.comma is None else node.comma + 1
        # Pulling the rest of this line up could put it inside a comment on the line above.
        if not _LINE_BREAK.match(self.text, after):
            return node.lead
        return len(before.removesuffix("\n").removesuffix("\r"))

    def _add(self, container: Node, label: str, value: Any) -> None:
        if not container.children:
            self._add_first(container, label, value)
            return

        last = container.children[-1]
        at = last.end if last.comma is None else last.comma + 1
        rest = _REST_OF_LINE.match(self.text, at)
        if rest and "\n" in self.text[container.start : last.lead]:
            at = rest.end()
            indent = self._indent_at(last.lead)
            addition = self._newline + indent + label + self._render(value, indent)
        else:
            space = self._colon[1:]
            addition = space + label + self._render(value, None)

        if last.comma is None:
            self._splice((last.end, last.end, ","), (at, at, addition))
        else:
            self._splice((at, at, addition + ","))

    def _add_first(self, container: Node, label: str, value: Any) -> None:
        at = container.start + 1
        if self._is_one_line:
            self._splice((at, at, label + self._render(value, None)))
            return

        outer = self._indent_at(container.start)
        indent = outer + self._indent_unit
        addition = self._newline + indent + label + self._render(value, indent)
        if rest := _REST_OF_LINE.match(self.text, at):
            at = rest.end()
        else:
            addition += self._newline + outer
        self._splice((at, at, addition))

    def _render(self, value: Any, indent: str | None) -> str:
        """Spell `value` on one line, or on several of which the first is indented by `indent`."""
        if indent is None:
            separators = ("," + self._colon[1:], self._colon)
            return json.dumps(value, ensure_ascii=False, separators=separators)
        spread = json.dumps(value, ensure_ascii=False, indent=self._indent_unit)
        return spread.replace("\n", self._newline + indent)

    @property
    def _newline(self) -> str:
        first = _LINE_BREAK.search(self.text)
        return first[0] if first else "\n"

    @property
    def _is_one_line(self) -> bool:
        return bool(self._node(()).children) and "\n" not in self.source(())

    @property
    def _colon(self) -> str:
        members = self._root.children if self._root else []
        return ":" if members and self.text[members[0].start - 1] == ":" else ": "

    @property
    def _indent_unit(self) -> str:
        members = self._root.children if self._root else []
        return (self._indent_at(members[-1].lead) if members else "") or "  "

    def _indent_at(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _find(self, keys: Keys) -> Node | None:
        node = self._root
        for key in keys:
            if node is None:
                break
            if isinstance(key, int):
                node = node.children[key]
            else:  # As in every client's parser, the last of two equal names counts.
                node = next((c for c in reversed(node.children) if c.key == key), None)
        return node

    def _node(self, keys: Keys) -> Node:
        node = self._find(keys)
        if node is None:
            raise KeyError(keys)
        return node

    def _splice(self, *edits: tuple[int, int, str]) -> None:
        """Apply replacements, given in the order of the text."""
        for start, end, replacement in reversed(edits):
            self.text = self.text[:start] + replacement + self.text[end:]
        self._root = parse(self.text)
