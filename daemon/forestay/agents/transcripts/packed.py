"""Open a file that may be compressed, as Codex's older rollouts are."""

import io
import sys
import zlib
from pathlib import Path
from typing import Any

from forestay.base.errors import ForestayError

_ZSTANDARD, _GZIP = b"\x28\xb5\x2f\xfd", b"\x1f\x8b\x08"


def open_bytes(path: Path) -> "io.BufferedReader[Any]":
    """Open a file's contents, which are unpacked as they are read."""
    with path.open("rb") as file:
        head = file.read(4)
    if head == _ZSTANDARD:
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
        return io.BufferedReader(_Unpacked(path, zstd.ZstdFile(path), zstd.ZstdError))
    if head.startswith(_GZIP):
        import gzip

        return io.BufferedReader(_Unpacked(path, gzip.GzipFile(path), gzip.BadGzipFile))
    return path.open("rb")


class _Unpacked(io.RawIOBase):
    """Turns each library's own errors into one that names the file."""

    def __init__(self, path: Path, file: io.BufferedIOBase, fault: type[Exception]) -> None:
        self._path, self._file, self._faults = path, file, (fault, EOFError, zlib.error)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._file.readinto1(buffer)
        except self._faults as error:
            message = f"{self._path} is compressed, and cut short or damaged ({error})."
            raise ForestayError("invalid", message) from None

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def close(self) -> None:
        self._file.close()
        super().close()
