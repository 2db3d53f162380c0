"""Reads and rewrites another program's file, keeping its encoding, mode, owner and links."""

import codecs
import os
import stat
from dataclasses import dataclass
from pathlib import Path

from forestay.base.files import write_atomically

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


@dataclass(frozen=True)
class TextFile:
    """A file as it was when read. `text` is None if there was none."""

    path: Path
    text: str | None
    mark: bytes = b""

    @classmethod
    def read(cls, path: Path) -> "TextFile":
        try:
            if not stat.S_ISREG(path.stat().st_mode):
                raise ValueError("it is not a regular file")
            data = path.read_bytes()
        except FileNotFoundError:
            return cls(path, None)
        mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
        return cls(path, data[len(mark) :].decode(*_codec(mark)), mark)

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

        data = self.mark + text.encode(*_codec(self.mark))
        missing = [folder for folder in target.parents if not folder.exists()]
        target.parent.mkdir(parents=True, exist_ok=True)
        _replace(target, data, new_mode)
        return missing


def _codec(mark: bytes) -> tuple[str, str]:
    """An encoding, and the error handler under which any stray bytes come back unchanged."""
    encoding = _MARKS.get(mark, "utf-8")
    return encoding, "surrogateescape" if encoding == "utf-8" else "surrogatepass"


def _replace(target: Path, data: bytes, new_mode: int) -> None:
    if not target.exists():
        write_atomically(target, data, new_mode)
        return
    status = target.stat()
    if status.st_nlink > 1 or status.st_uid != os.geteuid():
        target.write_bytes(data)  # a rename would lose its hard links or its owner
    else:
        write_atomically(target, data, stat.S_IMODE(status.st_mode))
