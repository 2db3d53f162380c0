"""Loads and edits the files that hold rules: the repository's, and the user's own."""

import os
import re
import stat
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from forestay.base.errors import ForestayError
from forestay.base.files import Encoding, write_atomically
from forestay.base.limits import FIELD_BYTES
from forestay.base.platform import real_path
from forestay.base.redaction import redact
from forestay.base.text import byte_length
from forestay.core.models import Arguments
from forestay.core.scope import Scope
from forestay.features.alignment.forbids import (
    Forbids,
    NewForbids,
    NewRequires,
    NewWithin,
    Requires,
)
from forestay.features.plan.model import Rule
from forestay.guards.model import Boundary, Source
from forestay.guards.rule_files import IN_REPOSITORY, MistakeError, parse_rules, read_rules, rule_id

Version = tuple[int, int, int] | None


class Loaded(NamedTuple):
    version: Version
    rules: list[Rule] | None
    """The last good ones. None if the file has had a mistake since the daemon started."""
    problem: str | None = None


class _Checked(Arguments):
    forbids: NewForbids
    within: NewWithin
    requires: NewRequires | None = None


_RETIRED = "forestay-retires-this-rule"
_loaded: dict[Path, Loaded] = {}


def paths(scope: Scope) -> dict[Source, Path]:
    return {"repository": scope.checkout.root / IN_REPOSITORY, "user": scope.home.rules_file}


def version(path: str | Path) -> Version:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_ctime_ns


def load(path: Path, source: Source) -> Loaded:
    """Read a file's rules, unless it is as it was at the last reading."""
    if (now := version(path)) is None:
        _loaded.pop(path, None)
        return Loaded(None, [])
    last = _loaded.get(path, Loaded(None, None))
    if last.version != now:
        try:
            rules = [_rule(each, now[2] / 1e9) for each in read_rules(path, source, _vetted)]
            last = Loaded(now, rules)
        except ForestayError as error:
            last = Loaded(
                now, last.rules, f"{error.message} The file's last good rules still hold."
            )
        _loaded[path] = last
    return last


def problems(scope: Scope) -> list[str]:
    loaded = (load(path, source) for source, path in paths(scope).items())
    return [each.problem for each in loaded if each.problem]


def write(scope: Scope, rule: Rule, *, retire: bool = False) -> None:
    """Add, change or remove one rule in its file. The other lines and the comments stay."""
    import tomlkit  # Most daemons never write a rule, and need not hold this in memory.

    path = paths(scope)[rule.source]
    target = Path(real_path(path))
    if rule.source == "repository" and not target.is_relative_to(scope.checkout.root):
        raise ForestayError("conflict", f"{path} is a link to a file outside the repository.")
    if problem := load(path, rule.source).problem:
        raise ForestayError("invalid", f"{problem} Mend it first.")
    try:
        data = target.read_bytes() if target.exists() else b""
        encoding = Encoding.of(data)
        text = encoding.decode(data)
        newline = "\r\n" if "\r\n" in text else "\n"
        edited = _edited(tomlkit.parse(re.sub(r"\r+\n?", "\n", text)), rule, retire)
        parse_rules(edited, path, rule.source, _vetted)
        target.parent.mkdir(exist_ok=True)
        mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o644
        write_atomically(target, encoding.encode(edited.replace("\n", newline)), mode)
    except OSError as error:
        raise ForestayError("conflict", f"Cannot write {path}: {error.strerror}.") from None
    rule.id = rule_id(rule.source, rule.description)


def _edited(document: Any, rule: Rule, retire: bool) -> str:
    import tomlkit

    tables = document.get("rules", [])
    ids = [rule_id(rule.source, redact(str(table["description"]))) for table in tables]
    if rule.id not in ids:
        added = (
            tomlkit.table()
            if isinstance(tables, tomlkit.items.AoT) or "rules" not in document
            else tomlkit.inline_table()
        )
        _fill(added, rule)
        if isinstance(added, tomlkit.items.InlineTable):
            tables.append(added)
            return str(document.as_string())
        before = str(document.as_string())
        gap = "" if not before or before.endswith("\n\n") else "\n" * (2 - before.endswith("\n"))
        return f"{before}{gap}[[rules]]\n{added.as_string()}"
    table = tables[ids.index(rule.id)]
    if not retire:
        _fill(table, rule)
        return str(document.as_string())
    # A comment that follows a rule is most often about the next one, so it stays.
    table["description"] = _RETIRED
    if not isinstance(tables, tomlkit.items.AoT):
        tables.remove(table)
        return str(document.as_string())
    lines = str(document.as_string()).splitlines(keepends=True)
    at = next(n for n, line in enumerate(lines) if _RETIRED in line)
    headers = [n for n, line in enumerate(lines) if line.lstrip().startswith("[[")]
    start = max(n for n in headers if n < at)
    end = min((n for n in headers if n > at), default=len(lines))
    comments = [line for line in lines[start:end] if line.lstrip().startswith("#")]
    return "".join([*lines[:start], *comments, *lines[end:]])


def _fill(table: Any, rule: Rule) -> None:
    """Set the keys whose values differ, and leave the others as they are spelt."""
    import tomlkit

    forbids = {key: list(entries) for key, entries in rule.forbids or () if entries}
    values = {
        "description": rule.description,
        "rationale": rule.rationale,
        "severity": rule.severity if rule.severity != "warn" or "severity" in table else "",
        "within": rule.within,
        "forbids": forbids,
        "requires": rule.requires.model_dump() if rule.requires else {},
    }
    for key, value in values.items():
        if not value:
            table.pop(key, None)
        elif not isinstance(value, dict):
            if table.get(key) != value:
                _set(table, key, value)
        elif key not in table:
            _set(table, key, tomlkit.inline_table())
            table[key].update(value)
        else:
            for name in set(table[key]) - value.keys():
                del table[key][name]
            for name in (name for name in value if table[key].get(name) != value[name]):
                _set(table[key], name, value[name])


def _set(table: Any, key: str, value: object) -> None:
    """Put a new key above the comments that end a table, since those are about the next rule."""
    import tomlkit

    body = table.value.body if isinstance(table, tomlkit.items.Table) else []
    closing = []
    while body and body[-1][0] is None:
        closing.append(body.pop())
    table[key] = value
    body.extend(reversed(closing))


def _vetted(rule: Boundary) -> Boundary:
    """Hold a file's rule to the limits of `add_rule`."""
    for key in ("description", "rationale"):
        if byte_length(getattr(rule, key)) > FIELD_BYTES:
            raise MistakeError(key, f"`{key}` is over the limit of 64 KiB")
    given = {"forbids": rule.forbids._asdict(), "within": list(rule.within)}
    try:
        checked = _Checked.model_validate(
            given | {"requires": rule.requires and rule.requires._asdict()}
        )
    except ValidationError as error:
        problem = error.errors()[0]
        key = [part for part in problem["loc"] if isinstance(part, str)][-1]
        raise MistakeError(key, problem["msg"].removeprefix("Value error, ")) from None
    return replace(rule, forbids=checked.forbids.patterns(), within=tuple(checked.within))


def _rule(read: Boundary, created_at: float) -> Rule:
    lists = {key: list(entries) for key, entries in read.forbids._asdict().items()}
    return Rule(
        id=read.id,
        description=read.description,
        rationale=read.rationale,
        severity=read.severity,
        forbids=Forbids.stored(lists) or None,
        within=list(read.within),
        requires=read.requires and Requires(**read.requires._asdict()),
        created_at=created_at,
        source=read.source,
    )
