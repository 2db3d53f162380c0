"""Reads and writes one checkout's CONTEXT.md. All of this blocks, so it runs on a thread."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

import structlog

from forestay.features.briefing import git_exclude, plain_files
from forestay.features.briefing.document import MarkedFile, Part

NAME, OTHER_NAME = "CONTEXT.md", "CONTEXT.forestay.md"

State = Literal["none", "ok", "edited", "deleted", "root_missing", "unwritable"]

log = structlog.get_logger()


class Condition(NamedTuple):
    state: State = "ok"
    notice: str | None = None


class _Seen(NamedTuple):
    """Enough of a file to judge it by, without holding its text in memory."""

    written_at: float
    revision: int | None
    marked_stale: bool
    own_text: int


def path_in(root: Path, *, was_ours: bool = False) -> Path:
    """Choose the file's path: CONTEXT.md, unless that is somebody else's or was in the past."""
    if plain_files.signature(root / OTHER_NAME):
        return root / OTHER_NAME
    try:
        data = plain_files.read(root / NAME)
        # Many editors empty a file for a moment while they save it.
        is_free = data is None or (was_ours and not data)
        return root / (NAME if is_free or MarkedFile.parse(data or b"").part else OTHER_NAME)
    except OSError:
        return root / OTHER_NAME


class FileOnDisk:
    def __init__(self, root: Path, stale_after: float) -> None:
        self.root = root
        self.path = root / NAME
        self.condition = Condition()
        """What happened to the file. It stands until it has been reported."""
        self.accesses = 0
        """How many looks and writes have ended."""
        self._stale_after = stale_after
        self._seen: _Seen | None = None
        self._signature: plain_files.Signature | None = None
        self._looked = False

    @property
    def exists(self) -> bool:
        return self._seen is not None

    @property
    def due_at(self) -> float | None:
        """When the file must gain its STALE line."""
        if self._seen is None or self._seen.marked_stale or self.condition.state == "unwritable":
            return None
        return self._seen.written_at + self._stale_after

    def is_stale(self, now: float) -> bool:
        seen = self._seen
        return seen is not None and (seen.marked_stale or self._is_old(seen, now))

    def is_behind(self, revision: int) -> bool:
        return self._seen is not None and self._seen.revision != revision

    def needs_a_look(self, now: float) -> bool:
        """Whether the file may have changed or gone stale. Costs one `stat`."""
        if not self._looked or plain_files.signature(self.path) != self._signature:
            return True
        if self._seen is None:
            return self.root.is_dir() == (self.condition.state == "root_missing")
        return not self._seen.marked_stale and self._is_old(self._seen, now)

    def look(self, now: float) -> None:
        """Notice what others did to the file, and mark it once it is stale."""
        self._guarded(lambda: self._look(now))

    def write(self, part: Part, *, renew_date: bool) -> bool:
        """Put `part` in the file. If it says the same, the bytes stay, and so does a prompt cache.

        With `renew_date`, the date is renewed once the file is halfway to stale.
        """
        return self._guarded(lambda: self._write(part, renew_date))

    def _look(self, now: float) -> None:
        self._notice_changes()
        if self._seen and not self._seen.marked_stale and self._is_old(self._seen, now):
            self._replace(lambda old: old and old.with_stale_line())
            log.info("context_file_stale", path=str(self.path))

    def _write(self, part: Part, renew_date: bool) -> None:
        def newer(old: Part | None) -> Part:
            if old is None or old.edited or old.checksum != part.checksum:
                return part
            is_young = 0 <= part.written_at - old.written_at < self._stale_after / 2
            return part if renew_date and (old.marked_stale or not is_young) else old

        if self._looked:
            self._notice_changes()
        else:
            self._first_look()
        self._replace(newer)
        if self.condition.state in ("unwritable", "root_missing"):
            self.condition = Condition()

    def _first_look(self) -> None:
        self._looked, self.path = True, path_in(self.root)
        # A daemon that was killed in mid-write leaves its draft behind.
        for draft in self.root.glob(f".{self.path.name}.????????.tmp"):
            draft.unlink(missing_ok=True)

    def _notice_changes(self) -> None:
        if not self._looked:
            self._first_look()
        before, old_path = self._seen, self.path
        self.path = path_in(self.root, was_ours=old_path.name == NAME)
        document = self._read()
        if before and old_path.name == NAME and self.path.name == OTHER_NAME:
            git_exclude.stop_excluding(old_path)
            self._report("edited", f"{NAME} is no longer ours, so the brief goes to {OTHER_NAME}.")
        elif not self.root.is_dir():
            self._report(
                "root_missing", f"{self.root} is gone. If it moved, run `forestay projects move`."
            )
        elif document.part is None:
            if before or self.condition.state in ("ok", "root_missing"):
                self._report(
                    "deleted",
                    f"{self.path.name} was deleted, and is written again. "
                    "To go without it, set `context_file = false`.",
                )
        elif document.part.edited:
            self._report(
                "edited",
                f"{self.path.name} was edited between Forestay's markers, where each write "
                "replaces the text. Keep notes outside them, or use append_scratchpad.",
            )
        elif before and self._seen and before.own_text != self._seen.own_text:
            self._report("edited", f"{self.path.name} was edited outside the markers. That stays.")
        elif self.condition.state == "root_missing":
            self.condition = Condition()

    def _read(self) -> MarkedFile:
        self._seen, self._signature = None, plain_files.signature(self.path)
        document = MarkedFile.parse(plain_files.read(self.path) or b"")
        if part := document.part:
            own_text = hash((document.before, document.after))
            self._seen = _Seen(part.written_at, part.revision, part.marked_stale, own_text)
        return document

    def _replace(self, change: Callable[[Part | None], Part | None]) -> None:
        def changed(data: bytes) -> bytes:
            document = MarkedFile.parse(data)
            part = change(document.part)
            return data if part is None or part is document.part else document.holding(part)

        try:
            git_exclude.exclude(self.path)
        except OSError as error:
            log.warning("context_file_not_excluded", path=str(self.path), cause=error.strerror)
        plain_files.update(self.path, changed, new_mode=0o600)
        self._read()

    def _guarded(self, work: Callable[[], None]) -> bool:
        try:
            work()
        except OSError as error:
            if self.condition.state != "root_missing":
                self._report(
                    "unwritable",
                    f"Cannot write {self.path}: {error.strerror}. Nothing is lost; the file "
                    "catches up once it can be written.",
                )
            return False
        finally:
            self.accesses += 1
        return True

    def _is_old(self, seen: _Seen, now: float) -> bool:
        """A date far ahead is no more to be trusted than one far behind."""
        return abs(now - seen.written_at) >= self._stale_after

    def _report(self, state: State, notice: str) -> None:
        if state != self.condition.state:
            log.warning(f"context_file_{state}", path=str(self.path))
        self.condition = Condition(state, notice)
