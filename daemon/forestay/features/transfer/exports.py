"""Writes and reads a whole project as a versioned JSON document, a page at a time."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from functools import partial
from pathlib import Path
from sqlite3 import IntegrityError

from pydantic import ValidationError

from forestay import __version__
from forestay.agents.transcripts.documents import read_messages
from forestay.agents.transcripts.fields import Record, mapping
from forestay.base.errors import ForestayError
from forestay.base.files import write_atomically
from forestay.base.text import compact_json, iso_time
from forestay.core.kinds import Pages
from forestay.core.models import Result
from forestay.core.scope import Scope
from forestay.features.declarations import stored_kinds
from forestay.features.transfer import records
from forestay.features.transfer.model import Destination, Report
from forestay.features.transfer.validation import described, invalid, validated

FORMAT = "forestay-export"
VERSION = 2
_PAGED = [kind.export for kind in stored_kinds() if isinstance(kind.export, Pages)]


class Exported(Result):
    path: str
    bytes: int


def write(scope: Scope, path: Path) -> Exported:
    """Write the export. One transaction reads it all, so the file is a true snapshot."""
    if not scope.project_id:
        raise ForestayError(
            "not_found",
            f"Nothing is recorded for {scope.checkout.project_root}. "
            "`forestay projects` lists the projects that can be exported.",
        )
    if path.exists() and not path.is_file():
        raise ForestayError("invalid", f"{path} is not a regular file. Name a file to write.")
    try:
        write_atomically(path, map(str.encode, _document(scope)))
    except OSError as error:
        raise ForestayError(
            "invalid", f"{path} cannot be written: {error.strerror}. Choose another place."
        ) from None
    return Exported(path=str(path), bytes=path.stat().st_size)


def is_export(header: Record) -> bool:
    return header.get("format") == FORMAT


async def load(path: Path, header: Record, to: Destination, report: Report) -> AsyncIterator[int]:
    """Import an export, and yield the bytes read after each page. A second run resumes it."""
    version = header.get("version")
    if type(version) is not int or version < 1:
        raise invalid(path, "`version` should be a whole number")
    if version > VERSION:
        raise ForestayError(
            "invalid",
            f"{path} is in export format {version}, and Forestay {__version__} reads up to "
            f"{VERSION}. Upgrade Forestay.",
        )
    found = await asyncio.to_thread(
        validated, records.Records, header.get("records"), path, "records"
    )
    writer = to.writer(report)
    report.add_records(await writer.write(partial(records.load, records=found)))
    pages = read_messages(path)
    while line := await asyncio.to_thread(next, pages, None):
        place = f"{path}, line {line.number}"
        session, added = await writer.write(partial(_load_page, mapping(line.values[0]), place))
        report.messages += added
        if session:
            report.add_session(session)
        yield line.end


def _document(scope: Scope) -> Iterator[str]:
    """Yield the export's text, with each field and each page on a line of its own."""
    header = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": __version__,
        "written_at": iso_time(scope.now),
        "project": scope.checkout.project_root.name,
        "records": records.dump(scope).model_dump(mode="json"),
    }
    yield "{\n"
    for key, value in header.items():
        yield f'"{key}": {compact_json(value)},\n'
    yield '"history": ['
    for number, page in enumerate(page for kind in _PAGED for page in kind.dump(scope)):
        yield f"{',' if number else ''}\n{compact_json(page)}"
    yield "\n]\n}\n"


def _load_page(page: Record, place: str, scope: Scope) -> tuple[str | None, int]:
    """Hand a page to the kind that wrote it. Return its session, and the messages added."""
    owner = next((kind for kind in _PAGED if page.get("type") in kind.types), None)
    if owner is None:
        raise invalid(place, "`type` names no known kind of page")
    try:
        return owner.load(scope, page)
    except ValidationError as error:
        raise invalid(place, described(error)) from None
    except ForestayError as error:
        raise ForestayError(error.code, f"{place}: {error.message}") from None
    except IntegrityError:
        raise invalid(place, "an id is used twice") from None
