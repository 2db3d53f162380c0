"""The changes that a patch makes, in the `*** Begin Patch` format of Codex and OpenCode."""

import re

from forestay.shell.files import ChangeKind, FileChange

_KINDS: dict[str, ChangeKind] = {"Add": "add", "Update": "update", "Delete": "delete"}
_FILE_HEADER = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)
_MOVE = "*** Move to: "


def parse_patch(patch: str) -> tuple[FileChange, ...]:
    """One change for each file. A move is a deletion and an addition."""
    changes: list[FileChange] = []
    _, *parts = _FILE_HEADER.split(patch.partition("\n*** End Patch")[0])
    for verb, path, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        lines = body.split("\n")
        added = "\n".join(line[1:] for line in lines if line.startswith(("+", " ")))
        removed = "\n".join(line[1:] for line in lines if line.startswith(("-", " ")))
        target = next((line.removeprefix(_MOVE) for line in lines if line.startswith(_MOVE)), "")
        if target:
            changes.append(FileChange(path.strip(), "delete"))
            changes.append(FileChange(target.strip(), "add", added, removed))
        else:
            changes.append(FileChange(path.strip(), _KINDS[verb], added, removed))
    return tuple(changes)
