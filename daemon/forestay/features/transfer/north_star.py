"""Read the folder in which North Star MCP keeps a project. Nothing in it is ever written."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from forestay.agents.events import digest
from forestay.agents.transcripts.documents import read_value
from forestay.agents.transcripts.fields import Record, mapping
from forestay.base.files import read_text
from forestay.core import models
from forestay.features.notes import model as notes
from forestay.features.plan import focus
from forestay.features.plan.model import Archive, Constraint, Decision, Plan, Rule, Snapshot
from forestay.features.plan.records import WholeArchive
from forestay.features.transfer.records import Records
from forestay.features.transfer.validation import invalid, validated

R = TypeVar("R", bound=models.Record)

FOLDER = ".north-star"
_OWN_FILES = ("master-plan.json", "scratchpad.json")
_NOTE_HEADING = re.compile(r"^## \[(.*)\] (\d{4}-\d\d-\d\dT[\d:.]+Z)[ \t]*$", re.MULTILINE)


def is_folder(path: Path) -> bool:
    return path.name == FOLDER or any((path / name).is_file() for name in _OWN_FILES)


def read(folder: Path) -> BaseModel:
    """Read all the records or fail, so that a damaged file never leaves half an import."""
    current = _snapshot(folder)
    archives = sorted(filter(Path.is_dir, folder.glob("archives/*")))
    return Records(
        plan=current.plan,
        constraints=current.constraints,
        rules=_listed(Rule, folder / "rules.json", "rules"),
        decisions=current.decisions,
        archives=list(map(_archive, archives)),
        notes=_notes(folder),
        handoffs=_listed(notes.Handoff, folder / "handoff.json", None),
    )


def _snapshot(folder: Path) -> Snapshot:
    snapshot = Snapshot(decisions=_listed(Decision, folder / "decisions.json", "decisions"))
    path = folder / "master-plan.json"
    if (stored := _value(path)) is not None:
        snapshot.plan = validated(Plan, stored, path)
        snapshot.constraints = _each(Constraint, mapping(stored), "constraints", path)
        for constraint in snapshot.constraints:
            constraint.plan_id = snapshot.plan.id
    return snapshot


def _archive(folder: Path) -> WholeArchive:
    contents, path = _snapshot(folder), folder / "metadata.json"
    plan = contents.plan
    derived = {
        "archivedAt": plan.updated_at if plan else folder.stat().st_mtime,
        "reason": "Imported from North Star",
        "projectName": plan.name if plan else "",
        "totalDecisions": len(contents.decisions),
        "completionPercentage": focus.progress(plan).progress_percentage if plan else 0,
    }
    archive = validated(Archive, derived | mapping(_value(path)) | {"id": folder.name}, path)
    return WholeArchive(**dict(archive), contents=contents)


def _notes(folder: Path) -> list[notes.Note]:
    """Read the notes from both files, since the JSON one can lack some of the Markdown one."""
    found = _listed(notes.Note, folder / "scratchpad.json", "entries")
    known = {(note.timestamp, note.tag, *note.content.split()) for note in found}
    path = folder / "scratchpad.md"
    for entry in _markdown_entries(path):
        note = validated(notes.Note, _with_id(entry), path)
        if (note.timestamp, note.tag, *note.content.split()) not in known:
            found.append(note)
    return sorted(found, key=lambda note: note.timestamp)


def _markdown_entries(path: Path) -> Iterator[Record]:
    text = re.sub(r"\r\n?", "\n", read_text(path)) if path.exists() else ""
    _, *parts = _NOTE_HEADING.split(text)
    for tag, time, content in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        yield {"timestamp": time, "tag": tag, "content": content.strip()}


def _listed(model: type[R], path: Path, key: str | None) -> list[R]:
    """Read a list, bare or under `key`. Without a key, the file holds one record."""
    stored = _value(path)
    if stored is None:
        return []
    if key is None:
        return [validated(model, _with_id(stored), path)]
    if isinstance(stored, dict) and stored and key not in stored:
        raise invalid(path, f"`{key}` is missing")
    return _each(model, stored if isinstance(stored, dict) else {key: stored}, key, path)


def _each(model: type[R], holder: Record, key: str, path: Path) -> list[R]:
    items = holder.get(key, [])
    if not isinstance(items, list):
        raise invalid(path, f"`{key}` should be a list")
    return [validated(model, _with_id(item), path, f"{key}[{n}]") for n, item in enumerate(items)]


def _with_id(record: object) -> object:
    """Give a record that has no id one that is the same at every import."""
    if not isinstance(record, dict):
        return record
    return {"id": f"ns-{digest(sorted(record.items()))[:12]}"} | record


def _value(path: Path) -> object:
    return read_value(path) if path.exists() else None
