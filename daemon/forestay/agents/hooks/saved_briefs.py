"""Copies of the latest briefs, which the daemon writes and a hook reads when the daemon is down."""

import json
import os
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from forestay.agents.events import AgentSession, digest
from forestay.base import roots
from forestay.base.files import write_atomically
from forestay.base.home import Home
from forestay.base.platform import real_path


class SavedBrief(NamedTuple):
    text: str
    written_at: float
    registered: bool = False
    """Whether its folder is a root by `forestay init`, and so covers its subfolders."""


Briefs = dict[AgentSession | Path, SavedBrief]
"""By session, or by the root of a checkout."""


class SavedBriefs:
    """Each project has a folder, with a file for each checkout and each open session."""

    def __init__(self, home: Home) -> None:
        self._folder = home.state / "briefs"

    def find(self, session: AgentSession, folder: str) -> SavedBrief | None:
        return self._read(session) or next(filter(None, self._around(folder)), None)

    def add(self, project_id: int, briefs: Briefs) -> None:
        folder = self._folder / str(project_id)
        for owner, brief in briefs.items():
            self._folder.mkdir(mode=0o700, exist_ok=True)
            folder.mkdir(mode=0o700, exist_ok=True)
            data = json.dumps(brief._asdict(), ensure_ascii=False).encode()
            write_atomically(folder / _file_name(owner), data)

    def replace(self, project_id: int, briefs: Briefs) -> None:
        """These become the project's only saved briefs."""
        self.add(project_id, briefs)
        kept = set(map(_file_name, briefs))
        for path in (self._folder / str(project_id)).glob("*"):
            if path.name not in kept:
                path.unlink()

    def drop(self, project_id: int) -> None:
        shutil.rmtree(self._folder / str(project_id), ignore_errors=True)

    def keep_only(self, project_ids: Collection[int]) -> None:
        for folder in self._folder.glob("*"):
            if folder.name.isdecimal() and int(folder.name) not in project_ids:
                self.drop(int(folder.name))

    def _around(self, folder: str) -> Iterator[SavedBrief | None]:
        """The same walk that finds a project's root, without the database."""
        if not os.path.isabs(folder):
            return
        folder = real_path(folder)
        for candidate in roots.upwards(folder):
            brief = self._read(Path(candidate))
            if roots.holds_repository(candidate):
                yield brief
                yield self._read(Path(roots.main_root(candidate)))
                return
            if brief and brief.registered:
                yield brief
        yield self._read(Path(folder))

    def _read(self, owner: AgentSession | Path) -> SavedBrief | None:
        for path in self._folder.glob(f"*/{_file_name(owner)}"):
            try:
                return SavedBrief(**json.loads(path.read_bytes()))
            except (OSError, ValueError, TypeError):
                continue
        return None


def _file_name(owner: AgentSession | Path) -> str:
    parts = (owner,) if isinstance(owner, Path) else (owner.client, owner.id, owner.agent)
    return f"{digest(*parts)}.json"
