"""Writing files whole, and reading them however an editor saved them."""

import json
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from forestay.base.errors import ForestayError
from forestay.base.platform import flush_to_drive


def write_atomically(
    path: Path,
    data: bytes | Iterable[bytes],
    mode: int = 0o600,
    *,
    before_replace: Callable[[], None] | None = None,
) -> None:
    """Readers see the old file or the new one. A symlink at `path` is replaced, not followed."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            os.fchmod(file.fileno(), mode)
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            flush_to_drive(file.fileno())
        if before_replace:
            before_replace()
        os.replace(draft, path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise


class Encoding(NamedTuple):
    """How a file spells its text. All bytes become text through this class."""

    codec: str = "utf-8"
    mark: bytes = b""

    @classmethod
    def of(cls, data: bytes) -> "Encoding":
        codec = json.detect_encoding(data)
        # These names leave out the byte order, which writing the file back must keep.
        order = "le" if data.startswith(b"\xff") else "be"
        marked = {"utf-8-sig": "utf-8", "utf-16": f"utf-16-{order}", "utf-32": f"utf-32-{order}"}
        return cls(marked[codec], "\ufeff".encode(marked[codec])) if codec in marked else cls(codec)

    def decode(self, data: bytes, errors: str = "") -> str:
        """Return the text. By default, stray bytes survive a round trip through `encode`."""
        return data.removeprefix(self.mark).decode(self.codec, errors or self._lossless)

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.codec, self._lossless)

    @property
    def _lossless(self) -> str:
        return "surrogateescape" if self.codec == "utf-8" else "surrogatepass"


def decode(data: bytes, errors: str = "replace") -> str:
    return Encoding.of(data).decode(data, errors)


def read_text(path: Path) -> str:
    """Return the file's text without its byte order mark. `OSError` is the caller's to explain."""
    try:
        return decode(path.read_bytes(), "strict")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding).count("\n") + 1
        raise ForestayError(
            "invalid",
            f"{path}, line {line}: the text is not {error.encoding}. Save the file as UTF-8.",
        ) from None
