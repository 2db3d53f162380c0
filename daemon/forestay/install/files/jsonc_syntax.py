"""Parses JSON with comments and trailing commas, keeping the position of every value."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

MAX_DEPTH = 200

STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"

_TRIVIA = re.compile(rf"(?:[ \t\r\n]+|{COMMENT})*+")
_SCALAR = re.compile(
    rf"{STRING}|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?|true|false|null"
)
_DECODER = json.JSONDecoder(strict=False)


@dataclass
class Node:
    """A value and where it lies in the text."""

    text: str
    value: Any
    start: int
    end: int
    key: str | None = None
    lead: int = 0  # where its key starts, or the value itself if it has none
    comma: int | None = None  # where the comma after it is

    @cached_property
    def children(self) -> list["Node"]:
        """Found on first use: ~/.claude.json can hold megabytes that we never look into."""
        is_container = isinstance(self.value, dict | list)
        return _children(self.text, self.start, depth=0)[0] if is_container else []


def parse(text: str) -> Node | None:
    """Return the top value, or None if the text is only space and comments."""
    start = _skip(text, 0)
    if start == len(text):
        return None
    root = _value(text, start, depth=0)
    if (rest := _skip(text, root.end)) < len(text):
        raise _expected("the end of the file", text, rest)
    return root


def comments(source: str) -> list[str]:
    return [token for token in re.findall(f"{STRING}|{COMMENT}", source) if token[0] == "/"]


def _value(text: str, start: int, depth: int) -> Node:
    if not text.startswith(("{", "["), start):
        return _scalar(text, start)
    if depth == MAX_DEPTH:
        raise _expected(f"at most {MAX_DEPTH} levels", text, start)
    with suppress(ValueError, RecursionError):  # plain JSON, which the standard library reads fast
        value, end = _DECODER.raw_decode(text, start)
        return Node(text, value, start, end)

    children, end = _children(text, start, depth)
    value = (
        {c.key: c.value for c in children} if text[start] == "{" else [c.value for c in children]
    )
    node = Node(text, value, start, end)
    node.children = children
    return node


def _children(text: str, start: int, depth: int) -> tuple[list[Node], int]:
    """What the object or list at `start` holds, and where it ends."""
    is_object = text[start] == "{"
    closer = "}" if is_object else "]"
    children = []
    at = _skip(text, start + 1)
    while not text.startswith(closer, at):
        child = _member(text, at, depth + 1) if is_object else _value(text, at, depth + 1)
        child.lead = at
        children.append(child)
        at = _skip(text, child.end)
        if text.startswith(",", at):
            child.comma = at
            at = _skip(text, at + 1)
        elif not text.startswith(closer, at):
            raise _expected(f"',' or '{closer}'", text, at)
    return children, at + 1


def _member(text: str, start: int, depth: int) -> Node:
    if not text.startswith('"', start):
        raise _expected("a name in double quotes", text, start)
    key = _scalar(text, start)
    colon = _skip(text, key.end)
    if not text.startswith(":", colon):
        raise _expected("':'", text, colon)
    node = _value(text, _skip(text, colon + 1), depth)
    node.key = key.value
    return node


def _scalar(text: str, start: int) -> Node:
    match = _SCALAR.match(text, start)
    if match is None:
        raise _expected("a value", text, start)
    try:
        return Node(text, _DECODER.decode(match[0]), start, match.end())
    except ValueError:
        raise _expected("a valid string or number", text, start) from None


def _skip(text: str, start: int) -> int:
    match = _TRIVIA.match(text, start)
    return match.end() if match else start


def _expected(what: str, text: str, at: int) -> ValueError:
    line = text.count("\n", 0, at) + 1
    column = at - text.rfind("\n", 0, at)
    return ValueError(f"expected {what} (at line {line}, column {column})")
