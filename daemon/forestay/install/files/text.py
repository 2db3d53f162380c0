"""Reads and rewrites another program's file, keeping its encoding, mode, owner and links."""

import os
import stat
from dataclasses import dataclass, field
from pathlib import Path

from forestay.base.files import Encoding, write_atomically


@dataclass(frozen=True)
class TextFile:
    """A file as it was when read. `text` is None if there was none."""

    path: Path
    text: str | None
    encoding: Encoding = field(default_factory=Encoding)

    @classmethod
    def read(cls, path: Path) -> "TextFile":
        try:
            if not stat.S_ISREG(path.stat().st_mode):
                raise ValueError("it is not a regular file")
            data = path.read_bytes()
        except FileNotFoundError:
            return cls(path, None)
        encoding = Encoding.of(data)
        return cls(path, encoding.decode(data), encoding)

    def write(self, text: str | None, new_mode: int = 0o600) -> list[Path]:
        """Replace the text, or with None delete the file. Return the folders made for it."""
        target = Path(os.path.realpath(self.path))
        if self.text is not None and not target.stat().st_mode & stat.S_IWUSR:
            raise ValueError("it is read-only")
        # A running client rewrites its settings often, and its change must not be lost.
        if TextFile.read(self.path) != self:
            raise ValueError("another program changed it just now")
        if text is None:
            target.unlink()
            return []

        data = self.encoding.encode(text)
        missing = [folder for folder in target.parents if not folder.exists()]
        target.parent.mkdir(parents=True, exist_ok=True)
        _replace(target, data, new_mode)
        return missing


def _replace(target: Path, data: bytes, new_mode: int) -> None:
    if not target.exists():
        write_atomically(target, data, new_mode)
        return
    status = target.stat()
    if status.st_nlink > 1 or status.st_uid != os.geteuid():
        target.write_bytes(data)  # a rename would lose its hard links or its owner
    else:
        write_atomically(target, data, stat.S_IMODE(status.st_mode))
