"""Import one transcript."""

import os
from collections.abc import AsyncIterator
from functools import partial

from forestay.agents.transcripts.transcript import Transcript
from forestay.base import roots
from forestay.base.errors import ForestayError
from forestay.features.capture.ingest import ingest
from forestay.features.capture.transcripts import batches
from forestay.features.projects import store as projects
from forestay.features.transfer.model import Destination, Report, Writer


async def load(transcript: Transcript, to: Destination, report: Report) -> AsyncIterator[None]:
    """Import a transcript from its start, and yield after each batch."""
    writer: Writer | None = None
    async for events, _ in batches(transcript):
        if events:
            writer = writer or to.writer(
                report, None if to.chosen else await _folder(transcript, to)
            )
            ingested = await writer.write(partial(ingest, events=events), quiet=True)
            report.messages += ingested.added
            for session in ingested.sessions:
                if session.parent_id is None:
                    report.add_session(session.public_id)
        yield
    if transcript.client:
        report.unknown_records += transcript.unknown
        report.damaged_lines += transcript.damaged
        for problem in transcript.problems:
            report.warn(f"{transcript.path}, {problem}.")
        if transcript.unfinished_line:
            report.warn(
                f"{transcript.path}, line {transcript.unfinished_line}: the line is half written. "
                "Import the file again once it is whole."
            )


async def _folder(transcript: Transcript, to: Destination) -> str | None:
    """Find the folder that the transcript records, if it records one."""
    known = await to.call.runtime.database.read(projects.all_checkouts)
    recorded = transcript.folder([str(checkout.root) for checkout in known])
    if not recorded:
        return None
    try:
        return roots.project_folder(recorded)
    except ForestayError:
        raise ForestayError(
            "bad_project",
            f"{transcript.path} was recorded in {recorded}, which "
            f"{'cannot be a project' if os.path.isdir(recorded) else 'is not on this machine'}. "
            "Say where it belongs with --project.",
        ) from None
