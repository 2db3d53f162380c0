"""The record of what `setup` did to each file, from which `uninstall` takes it back."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from forestay.base.errors import ForestayError
from forestay.base.files import read_text, write_atomically
from forestay.base.home import Home
from forestay.install.files.edits import Entry


@dataclass
class Record:
    editor: str
    variables: dict[str, str]  # those that had moved the editor's settings
    created: bool = False
    made: list[Entry] = field(default_factory=list)


class Receipt:
    def __init__(self, home: Home) -> None:
        self.path = self.file(home)
        self.records: dict[Path, Record] = {}
        self.folders: set[Path] = set()  # those that we made
        try:
            self._load()
        except FileNotFoundError:
            pass
        except (ForestayError, ValueError, LookupError, TypeError):
            raise ForestayError(
                "invalid", f"{self.path} is damaged. Delete it and run the command again."
            ) from None

    @staticmethod
    def file(home: Home) -> Path:
        return home.state / "editors.json"

    @classmethod
    @contextmanager
    def locked(cls, home: Home) -> Iterator["Receipt"]:
        """The receipt, while no other `setup` or `uninstall` runs."""
        home.create()
        lock = os.open(home.state / "editors.lock", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield cls(home)
        finally:
            os.close(lock)

    def files_of(self, editor: str) -> dict[Path, Record]:
        return {path: record for path, record in self.records.items() if record.editor == editor}

    def remove_empty_folders(self) -> None:
        for folder in sorted(self.folders, reverse=True):
            with suppress(OSError):
                folder.rmdir()
        self.folders = {folder for folder in self.folders if folder.exists()}

    def save(self) -> None:
        if not self.records:
            self.path.unlink(missing_ok=True)
            return
        files = {str(path): asdict(record) for path, record in self.records.items()}
        content = {"files": files, "folders": sorted(map(str, self.folders))}
        data = json.dumps(content, indent=1).encode()
        if not self.path.exists() or self.path.read_bytes() != data:
            write_atomically(self.path, data)

    def _load(self) -> None:
        content = json.loads(read_text(self.path))
        for path, record in dict(content["files"]).items():
            made = [Entry(**entry | {"keys": tuple(entry["keys"])}) for entry in record["made"]]
            self.records[Path(path)] = Record(**record | {"made": made})
        self.folders = set(map(Path, content["folders"]))
