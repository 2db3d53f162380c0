"""Reads the rules in a `rules.toml`. Such a file can only add rules: it has no other keys."""

import re
import tomllib
from collections.abc import Callable
from hashlib import blake2b
from pathlib import Path
from typing import Any

from forestay.base.errors import ForestayError
from forestay.base.files import read_text
from forestay.base.redaction import redact
from forestay.guards.model import SEVERITIES, Boundary, Patterns, Requirement, Source
from forestay.guards.patterns import split_at_commas

IN_REPOSITORY = ".forestay/rules.toml"

_LARGEST = 2**20
_MOST_RULES = 500
_KEYS = ("description", "rationale", "severity", "within", "forbids", "requires")
_HEADER = re.compile(r"""(?m)^[ \t]*\[\[[ \t]*["']?rules["']?[ \t]*\]\]""")


class MistakeError(ValueError):
    """Something is wrong at a key of a rule."""

    def __init__(self, key: str, cause: str) -> None:
        super().__init__(cause)
        self.key = key


def read_rules(
    path: Path, source: Source, vetted: Callable[[Boundary], Boundary] = lambda rule: rule
) -> list[Boundary]:
    """Return a file's rules, or none if there is no file. An error names the line and the cause."""
    try:
        if not path.is_file():
            return []
        if path.stat().st_size > _LARGEST:
            raise ForestayError("invalid", f"{path}, line 1: the file is over 1 MiB.")
        return parse_rules(read_text(path), path, source, vetted)
    except OSError as error:
        raise ForestayError("invalid", f"{path} cannot be read: {error.strerror}.") from None


def parse_rules(
    text: str, path: Path, source: Source, vetted: Callable[[Boundary], Boundary]
) -> list[Boundary]:
    text = re.sub(r"\r+\n?", "\n", text)
    starts, start = [header.start() for header in _HEADER.finditer(text)], 0
    rules: dict[str, Boundary] = {}
    try:
        tables = _table(tomllib.loads(text), "", ("rules",)).get("rules", [])
        if not isinstance(tables, list) or len(tables) > _MOST_RULES:
            raise MistakeError("rules", f"begin each rule with [[rules]], at most {_MOST_RULES}")
        for number, table in enumerate(tables):
            start = starts[number] if number < len(starts) else 0
            rule = vetted(_rule(table, source))
            if rules.setdefault(rule.id, rule) != rule:
                raise MistakeError("description", "an earlier rule has the same description")
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        cause, _, place = str(error).partition(" (at ")
        line = int(found[0]) if (found := re.search(r"\d+", place)) else text.count("\n") + 1
        raise ForestayError("invalid", f"{path}, line {line}: not valid TOML ({cause}).") from None
    except MistakeError as error:
        key = rf"""(?m)^[^#\n"']*?["']?\b{re.escape(error.key)}\b["']?[ \t]*[=.\]]"""
        found = re.compile(key).search(text, start) if error.key else None
        line = text.count("\n", 0, found.start() if found else start) + 1
        raise ForestayError("invalid", redact(f"{path}, line {line}: {error}.")) from None
    return list(rules.values())


def rule_id(source: Source, description: str) -> str:
    """Name a rule by its words, so that it has the same id in every clone."""
    words = " ".join(description.casefold().split()).encode(errors="replace")
    return f"r{source[0]}-{blake2b(words, digest_size=4).hexdigest()}"


def _rule(value: object, source: Source) -> Boundary:
    table = _table(value, "rules", _KEYS)
    description, severity = _text(table, "description").strip(), table.get("severity", "warn")
    if not description:
        raise MistakeError("", "this rule has no `description`")
    if severity not in SEVERITIES:
        raise MistakeError("severity", f"`severity` must be one of {', '.join(SEVERITIES)}")
    forbids = _table(table.get("forbids", {}), "forbids", Patterns._fields)
    requires = None
    if "requires" in table:
        both = _table(table["requires"], "requires", Requirement._fields)
        requires = Requirement(_text(both, "before"), _text(both, "passed"))
        if not all(requires):
            raise MistakeError("requires", "`requires` needs both `before` and `passed`")
    return Boundary(
        rule_id(source, description),
        redact(description),
        redact(_text(table, "rationale")),
        "rule",
        severity,
        Patterns(*(_texts(forbids, key) for key in Patterns._fields)),
        _texts(table, "within"),
        requires,
        source,
    )


def _table(value: object, name: str, keys: tuple[str, ...]) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise MistakeError(name, f"`{name}` must be a table, with the keys {', '.join(keys)}")
    if unknown := [key for key in value if key not in keys]:
        raise MistakeError(
            unknown[0], f"there is no key `{unknown[0][:80]}`; use {', '.join(keys)}"
        )
    return value


def _text(table: dict[str, Any], key: str) -> str:
    if not isinstance(text := table.get(key, ""), str):
        raise MistakeError(key, f"`{key}` must be text in quotes")
    return text


def _texts(table: dict[str, Any], key: str) -> tuple[str, ...]:
    value = table.get(key, [])
    listed = [value] if isinstance(value, str) else value
    if not isinstance(listed, list) or not all(isinstance(each, str) for each in listed):
        raise MistakeError(key, f"`{key}` must be a list of texts in quotes")
    return tuple(listed) if key in ("commands", "terms") else split_at_commas(listed)
