"""Edits TOML one statement at a time, so that every other line keeps its bytes.

tomlkit regroups tables that are out of order and cannot take back the blank lines that it adds,
so it is only ever given a single statement.
"""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import tomlkit

Keys = tuple[str, ...]

SET_ASIDE = "# (until forestay uninstall) "

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_KEY = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^="'])+""")
_LAST_LINE_BREAK = re.compile(r"\r?\n\Z")


@dataclass(slots=True)
class _Statement:
    """A table's header, a key with its value, or (with no keys) a blank line or a comment."""

    text: str
    keys: Keys = ()
    table: Keys | None = None  # for a key, the header above it

    @property
    def is_header(self) -> bool:
        return bool(self.keys) and self.table is None


class TomlDocument:
    def __init__(self, text: str) -> None:
        self._load(text)

    def get(self, keys: Keys) -> Any:
        value: Any = self._data
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def set(self, keys: Keys, value: Any) -> None:
        if holder := self._holder(keys):
            self._edit_within(holder, keys, value)
        elif isinstance(value, dict) and not self._header_above(keys, longer_than=1):
            lines = [f"[{_dotted(keys)}]", *_assignments((), value)]
            self._insert(len(self._statements), ["", *lines] if self.text else lines)
        else:
            self.remove(keys)
            header = self._header_above(keys, longer_than=0)
            depth = len(header.keys) if header else 0
            position = self._statements.index(header) + 1 if header else 0
            self._insert(position, list(_assignments(keys[depth:], value)))

    def remove(self, keys: Keys) -> None:
        holder = self._holder(keys)
        if holder and holder.keys != keys:
            self._edit_within(holder, keys, None)
            return
        kept: list[_Statement] = []
        for statement in self._statements:
            if not _starts_with(statement.keys, keys):
                kept.append(statement)
            elif statement.is_header and kept and kept[-1].text in ("\n", "\r\n"):
                kept.pop()
        self._save(kept)

    def source(self, keys: Keys) -> str | None:
        """The one statement that holds `keys` inside an inline table, if there is such a one."""
        holder = self._holder(keys)
        return holder.text if holder and holder.keys != keys else None

    def restore(self, source: str) -> None:
        """Respell as `source` the top-level statement that means the same."""
        for statement in self._statements:
            if statement.table == () and _same_meaning(statement.text, source):
                statement.text = source
        self._save(self._statements)

    def set_aside(self, keys: Keys) -> None:
        """Turn everything under `keys` into comments, which `bring_back` turns back."""
        for statement in self._statements:
            if _starts_with(statement.keys, keys):
                lines = _LINE.findall(statement.text)
                statement.text = "".join(SET_ASIDE + line for line in lines)
        self._save(self._statements)

    def bring_back(self) -> None:
        for statement in self._statements:
            statement.text = statement.text.removeprefix(SET_ASIDE)
        self._save(self._statements)

    def _holder(self, keys: Keys) -> _Statement | None:
        pairs = (s for s in self._statements if s.table is not None)
        return next((pair for pair in pairs if _starts_with(keys, pair.keys)), None)

    def _header_above(self, keys: Keys, longer_than: int) -> _Statement | None:
        headers = [
            s
            for s in self._statements
            if s.is_header and len(s.keys) > longer_than and _starts_with(keys[:-1], s.keys)
        ]
        return max(headers, key=lambda header: len(header.keys), default=None)

    def _edit_within(self, holder: _Statement, keys: Keys, value: Any) -> None:
        """Set one key of a statement, or with a value of None remove it."""
        document = tomlkit.parse(holder.text)
        *parents, last = keys[len(holder.table or ()) :]
        table: Any = document
        for depth, key in enumerate(parents, start=1):
            table = table[key]
            if not isinstance(table, dict):
                raise ValueError(f"expected a table at {_dotted(tuple(parents[:depth]))}")
        if value is None:
            table.pop(last, None)
        else:
            table[last] = tomlkit.value(_inline(value))
        holder.text = document.as_string()
        self._save(self._statements)

    def _insert(self, position: int, lines: list[str]) -> None:
        newline = "\r\n" if "\r\n" in self.text else "\n"
        statements = self._statements.copy()
        if position and not statements[position - 1].text.endswith("\n"):
            statements[position - 1].text += newline
        statements.insert(position, _Statement("".join(line + newline for line in lines)))
        self._save(statements)

    def _save(self, statements: list[_Statement]) -> None:
        text = "".join(statement.text for statement in statements)
        if self.text and not self.text.endswith("\n"):
            text = _LAST_LINE_BREAK.sub("", text)
        self._load(text)

    def _load(self, text: str) -> None:
        try:
            self._data = tomllib.loads(text)
        except RecursionError:
            raise ValueError("values are nested too deeply") from None
        self.text = text
        self._statements = list(_split(text))


def _split(text: str) -> Iterator[_Statement]:
    """Cut valid TOML wherever the lines since the last cut parse on their own."""
    table: Keys = ()
    pending = ""
    for line in _LINE.findall(text):
        pending += line
        try:
            parsed = tomllib.loads(pending)
        except tomllib.TOMLDecodeError:
            continue
        if not parsed:
            yield _Statement(pending)
        elif pending.lstrip().startswith("["):
            table = _only_path(parsed)
            yield _Statement(pending, table)
        else:
            key = _KEY.findall(pending)[0]
            yield _Statement(pending, table + _only_path(tomllib.loads(f"{key}=0")), table)
        pending = ""


def _only_path(value: Any) -> Keys:
    if not isinstance(value, dict) or not value:
        return ()
    [(key, inner)] = value.items()
    return (key, *_only_path(inner))


def _starts_with(keys: Keys, prefix: Keys) -> bool:
    return keys[: len(prefix)] == prefix


def _same_meaning(one: str, other: str) -> bool:
    """Whether two statements have the same value and the same comment."""

    def comment(statement: str) -> str:
        return statement.rpartition("}")[2]

    return tomllib.loads(one) == tomllib.loads(other) and comment(one) == comment(other)


def _assignments(keys: Keys, value: Any) -> Iterator[str]:
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _assignments((*keys, key), inner)
    else:
        yield f"{_dotted(keys)} = {_inline(value)}"


def _inline(value: Any) -> str:
    if not isinstance(value, dict):
        return str(tomlkit.item(value).as_string())
    pairs = ", ".join(f"{_dotted((key,))} = {_inline(inner)}" for key, inner in value.items())
    return f"{{ {pairs} }}"


def _dotted(keys: Keys) -> str:
    return ".".join(tomlkit.key(key).as_string() for key in keys)
