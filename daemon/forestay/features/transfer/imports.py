"""Imports any number of paths, in steps, so that the caller can show progress."""

import asyncio
import time
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path

from forestay.agents.known import EDITORS
from forestay.agents.transcripts.documents import InvalidJsonError
from forestay.agents.transcripts.strangers import text_holds_conversation
from forestay.agents.transcripts.transcript import Transcript
from forestay.base.errors import ForestayError
from forestay.base.ids import new_id
from forestay.base.text import well_formed
from forestay.core.runtime import Runtime
from forestay.features.transfer import exports, north_star, records, transcripts
from forestay.features.transfer.model import Destination, Report
from forestay.features.transfer.placing import LeftOutError
from forestay.features.transfer.sources import Source, head_of, is_side_file, sources

STEP_SECONDS = 1.0
_PAUSED_KEPT = 32
# Faults of one file. Any other, such as a full disk, would stop the next file too.
_FILE_FAULTS = ("invalid", "not_found", "bad_project")


class _OtherFileError(Exception):
    """A file that was found in a folder is no transcript."""


class _UnreadError(Exception):
    """A file holds conversation in a shape that we do not know."""


class Import:
    def __init__(self, paths: list[Path], to: Destination) -> None:
        self.report = Report()
        self.evicted_before: int | None = None
        self._to = to
        self._work = self._run(paths)

    async def step(self) -> bool:
        """Work for about a second. True if there is more to do."""
        pause_at = time.monotonic() + STEP_SECONDS
        async for _ in self._work:
            if time.monotonic() >= pause_at:
                return True
        self.report.percent = 100
        return False

    async def _run(self, paths: list[Path]) -> AsyncIterator[None]:
        report, found = self.report, list[Source]()
        for path in paths:
            try:
                found += await asyncio.to_thread(sources, path, named=not self._to.sifts)
            except (OSError, ForestayError) as error:
                report.fail(_explained(error, path))
        done, total = 0, sum(source.size for source in found) or 1
        for source in found:
            try:
                async for bytes_read in self._load(source):
                    report.percent = min(99, 100 * (done + min(bytes_read, source.size)) // total)
                    yield
                report.imported += 1
            except _OtherFileError:
                report.skipped += 1
            except _UnreadError as unread:
                report.note_unread(str(unread))
            except LeftOutError as left:
                report.left_out[left.reason] = report.left_out.get(left.reason, 0) + 1
                if left.warning:
                    report.warn(well_formed(left.warning))
            except (OSError, ForestayError) as error:
                if isinstance(error, ForestayError) and error.code not in _FILE_FAULTS:
                    raise
                if isinstance(error, InvalidJsonError) and not _is_meant(source):
                    report.skipped += 1
                else:
                    report.fail(_explained(error, source.path))
            done += source.size
            yield
        if not (report.imported or report.failed or report.unread or self._to.sifts):
            report.fail(f"{', '.join(map(str, paths))} holds no transcripts. Check the path.")

    async def _load(self, source: Source) -> AsyncIterator[int]:
        """Import one file, and yield how many of its bytes are done."""
        report, path = self.report, source.path
        if source.is_north_star:
            found, writer = await asyncio.to_thread(north_star.read, path), self._to.writer(report)
            report.add_records(await writer.write(partial(records.load, records=found)))
            return
        if source.unread:
            raise _UnreadError(source.unread)
        if not (source.named or source.stored):
            if is_side_file(path):
                raise _OtherFileError
            if not (await asyncio.to_thread(head_of, path)).lstrip().startswith(("{", "[")):
                raise await self._passed_over(source)
        transcript = await asyncio.to_thread(Transcript, path, stored=source.stored)
        if transcript.header and exports.is_export(transcript.header):
            if not source.named:  # It may be any project's.
                raise _OtherFileError
            async for done in exports.load(path, transcript.header, self._to, report):
                yield done
            return
        async for _ in transcripts.load(transcript, self._to, report):
            yield transcript.bytes_read
        if not transcript.client:
            raise _unrecognised(transcript) if source.named else await self._passed_over(source)

    async def _passed_over(self, source: Source) -> Exception:
        """Say whether a file of no known format holds conversation."""
        head = await asyncio.to_thread(head_of, source.path)
        # Among an editor's own sessions, lines of records are hardly anything else.
        is_session = self._to.sifts and ".jsonl" in source.path.suffixes and bool(head.strip())
        if is_session or text_holds_conversation(head):
            return _UnreadError(f"{source.path}: its format is unknown.")
        return _OtherFileError()


class PausedImports:
    """Holds imports between their steps, and drops the oldest when room is needed."""

    def __init__(self, _: Runtime) -> None:
        self._by_ticket: dict[str, Import] = {}

    def put(self, paused: Import) -> str:
        if len(self._by_ticket) >= _PAUSED_KEPT:
            del self._by_ticket[next(iter(self._by_ticket))]
        ticket = new_id("import")
        self._by_ticket[ticket] = paused
        return ticket

    def take(self, ticket: str) -> Import:
        if ticket not in self._by_ticket:
            raise ForestayError(
                "not_found",
                "The import was interrupted, perhaps by a restart of the daemon. Run it again: "
                "what has arrived is kept, and is not added twice.",
            )
        return self._by_ticket.pop(ticket)


def _is_meant(source: Source) -> bool:
    """Tell whether a file that is not valid JSON is worth a complaint."""
    return source.named or source.path.suffix in (".json", ".jsonl")


def _unrecognised(transcript: Transcript) -> ForestayError:
    if transcript.problems:
        cause = f", {transcript.problems[0]}"
    elif transcript.unfinished_line:
        cause = f", line {transcript.unfinished_line}: not valid JSON"
    else:
        cause = ": the format is unknown" if transcript.unknown else ": it holds no messages"
    *others, last = (editor.title for editor in EDITORS.values() if editor.reader)
    return ForestayError(
        "invalid",
        f"{transcript.path}{cause}. Name a transcript of {', '.join(others)} or {last}, "
        "an OpenAI-style message list, a .north-star folder or a Forestay export.",
    )


def _explained(error: OSError | ForestayError, path: Path) -> str:
    if isinstance(error, ForestayError):
        return well_formed(error.message)
    where = error.filename or path
    return well_formed(f"{where}: {error.strerror}. Check that the daemon may read it.")
