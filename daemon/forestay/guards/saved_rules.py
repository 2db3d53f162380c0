"""Copies of each checkout's rules, which the daemon writes and a hook reads when it is down."""

import json
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict
from hashlib import blake2b
from pathlib import Path

from forestay.base import roots
from forestay.base.errors import ForestayError
from forestay.base.files import write_atomically
from forestay.base.home import Home
from forestay.base.platform import real_path
from forestay.guards.check import Rulebook
from forestay.guards.model import Boundary, Source
from forestay.guards.rule_files import IN_REPOSITORY, read_rules


class SavedRules:
    def __init__(self, home: Home) -> None:
        self._home, self._folder = home, home.state / "rules"
        self.problems: list[str] = []
        """Why some rules could not be read."""

    def save(self, root: Path, boundaries: Sequence[Boundary]) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        path, data = self._file(str(root)), json.dumps(list(map(asdict, boundaries))).encode()
        if not boundaries:
            path.unlink(missing_ok=True)
        elif not path.exists() or path.read_bytes() != data:
            write_atomically(path, data)

    def keep_only(self, checkouts: Collection[Path]) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        for path in set(self._folder.iterdir()) - {self._file(str(root)) for root in checkouts}:
            path.unlink()

    def root_for(self, folder: str) -> str:
        """Find a folder's checkout as the daemon would, without the database."""
        folder = real_path(folder)
        for candidate in roots.upwards(folder):
            if roots.holds_repository(candidate) or self._file(candidate).exists():
                return candidate
        return folder

    def rulebook(self, root: str, now: float) -> Rulebook:
        """Read the saved rules. The files are read afresh, unless they hold a mistake."""
        saved = self._read(root) or self._read(roots.main_root(root))
        rules = [each for each in saved if each.source == "project"]
        files: dict[Source, Path] = {
            "repository": Path(root, IN_REPOSITORY),
            "user": self._home.rules_file,
        }
        for source, path in files.items():
            try:
                rules += read_rules(path, source)
            except ForestayError:
                rules += (each for each in saved if each.source == source)
        waived = {each.id for each in saved if each.waived_until > now}
        return Rulebook(root, [each for each in rules if each.id not in waived])

    def _read(self, root: str) -> list[Boundary]:
        try:
            return list(map(Boundary.from_json, json.loads(self._file(root).read_bytes())))
        except FileNotFoundError:
            with suppress(OSError):
                if self._home.database.exists() and not self._folder.exists():
                    self.problems.append("the daemon was down and had saved no rules yet")
        except (OSError, ValueError, TypeError, KeyError):
            self.problems.append("the daemon was down and its saved rules could not be read")
        return []

    def _file(self, root: str) -> Path:
        return self._folder / f"{blake2b(os.fsencode(root), digest_size=12).hexdigest()}.json"
