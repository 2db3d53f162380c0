"""Decide which project a transcript belongs to."""

import asyncio
import os
import sqlite3
from contextlib import suppress
from pathlib import Path

from forestay.agents.events import AgentSession
from forestay.agents.hooks.exclusion import is_transcript_excluded
from forestay.agents.transcripts.transcript import Transcript
from forestay.base import roots
from forestay.base.errors import ForestayError
from forestay.features.capture.sessions import Exclusions
from forestay.features.projects import store as projects
from forestay.features.transfer.model import Destination

EXCLUDED, ELSEWHERE, HOMELESS = "excluded", "other_project", "no_project"


class LeftOutError(Exception):
    """A session that was only found, not named, has no place."""

    def __init__(self, reason: str, warning: str = "") -> None:
        self.reason, self.warning = reason, warning


async def place(transcript: Transcript, session: AgentSession, to: Destination) -> str | None:
    """Return the folder for a transcript, or None for the destination's own."""
    if to.chosen and not to.sifts:
        return None
    runtime = to.call.runtime
    checkouts = await runtime.database.read(projects.all_checkouts)
    recorded = await asyncio.to_thread(transcript.folder, [str(each.root) for each in checkouts])
    folder = _project_folder(recorded)
    if folder is None and recorded and not os.path.isdir(recorded):
        folder = await runtime.database.read(lambda tx: _project_of_removed(tx, recorded))
    if not to.sifts:
        if recorded and folder is None:
            raise ForestayError(
                "bad_project",
                f"{transcript.path} was recorded in {_described(recorded)}. "
                "Say where it belongs with --project.",
            )
        return folder
    is_excluded = any(map(runtime.shared(Exclusions).cover, (recorded, folder or "")))
    if is_excluded or is_transcript_excluded(runtime.home, session):
        raise LeftOutError(EXCLUDED)
    if to.chosen and not (folder and _is_within(folder, to.folder)):
        raise LeftOutError(ELSEWHERE)
    if folder is None and recorded:
        raise LeftOutError(HOMELESS, f"Left out what was recorded in {_described(recorded)}.")
    if folder is None:
        raise LeftOutError(HOMELESS, f"Left out what records no folder in {transcript.path}.")
    return folder


def _project_folder(recorded: str) -> str | None:
    """Return the recorded folder or, if it is gone, the repository in which it lay."""
    try:
        path = roots.absolute_path(recorded)
        around = None if os.path.exists(path) else roots.repository_of(path)
        return roots.project_folder(around or path)
    except ForestayError:
        return None


def _project_of_removed(tx: sqlite3.Connection, recorded: str) -> str | None:
    """Find the project of a removed worktree that lay outside its repository."""
    checkouts, gone = projects.all_checkouts(tx), Path(os.path.normpath(recorded))
    owners = {each.project_id for each in checkouts if gone.is_relative_to(each.root)}
    for each in checkouts:
        if each.root.is_dir() and (each.project_id in owners or _lists_worktree(each.root, gone)):
            return roots.main_root(str(each.root))
    return None


def _lists_worktree(root: Path, gone: Path) -> bool:
    """Tell whether git still has a note of the worktree, as it does until it prunes them."""
    common = roots.common_git_dir(root)
    for note in common.glob("worktrees/*/gitdir") if common else ():
        with suppress(OSError):
            if gone.is_relative_to(Path(note.read_text(errors="replace").strip()).parent):
                return True
    return False


def _is_within(folder: str, project: str) -> bool:
    top, wanted = roots.repository_of(folder), roots.repository_of(project)
    if top and wanted:
        return roots.main_root(top) == roots.main_root(wanted)
    return Path(folder).is_relative_to(project)


def _described(recorded: str) -> str:
    problem = "cannot be a project" if os.path.isdir(recorded) else "is not on this machine"
    return f"{recorded}, which {problem}"
