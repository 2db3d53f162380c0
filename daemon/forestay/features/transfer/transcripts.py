"""Import one transcript."""

from collections.abc import AsyncIterator
from functools import partial

from forestay.agents.transcripts.transcript import Transcript
from forestay.base.text import plural
from forestay.features.capture.ingest import ingest
from forestay.features.capture.transcripts import batches
from forestay.features.transfer.model import Destination, Report, Writer
from forestay.features.transfer.placing import place


async def load(transcript: Transcript, to: Destination, report: Report) -> AsyncIterator[None]:
    """Import a transcript from its start, and yield after each batch."""
    writer: Writer | None = None
    async for events, _ in batches(transcript):
        if events:
            writer = writer or to.writer(report, await place(transcript, events[0].session, to))
            ingested = await writer.write(partial(ingest, events=events), quiet=True)
            report.messages += ingested.added
            for session in ingested.sessions:
                if session.parent_id is None:
                    report.add_session(session.public_id)
        yield
    if transcript.client:
        unread = transcript.unread or (0 if writer else transcript.unknown)
        if unread:
            report.note_unread(
                f"{transcript.path}: the shape of {plural(unread, 'record')} is unknown."
            )
        report.unknown_records += transcript.unknown
        report.damaged_lines += transcript.damaged
        for problem in transcript.problems:
            report.warn(f"{transcript.path}, {problem}.")
        if transcript.unfinished_line:
            report.warn(
                f"{transcript.path}, line {transcript.unfinished_line}: the line is half written. "
                "Import the file again once it is whole."
            )
