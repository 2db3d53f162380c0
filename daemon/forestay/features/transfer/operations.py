"""The operations behind `forestay import` and `forestay export`."""

from functools import partial
from pathlib import Path

from pydantic import Field

from forestay.base import roots
from forestay.base.errors import ForestayError
from forestay.base.text import plural
from forestay.core.models import Arguments, Text
from forestay.core.operation import Effect, operation
from forestay.core.runtime import Call
from forestay.features.erasure import retention
from forestay.features.transfer import exports
from forestay.features.transfer.imports import Import, PausedImports
from forestay.features.transfer.model import Destination, Report


class ImportArguments(Arguments):
    paths: list[Text] = Field(default_factory=list)
    folder: Text | None = None
    """The project's folder."""
    prefer_recorded: bool = False
    """Whether a transcript goes to the folder that it records, and to `folder` only without one."""
    everything: bool = False
    """Whether `paths` are the editors' own. Each session goes only to the folder that it records,
    and without `prefer_recorded` only the sessions of the project in `folder` are taken."""
    ticket: str | None = None


@operation(Effect.WRITE, tool=False, needs_project=False)
async def import_files(call: Call, args: ImportArguments) -> Report:
    """Import transcripts, a North Star folder or an export. Call again while it gives a ticket."""
    paused = call.runtime.shared(PausedImports)
    if args.ticket:
        work = paused.take(args.ticket)
    elif (args.paths or args.everything) and args.folder:
        folder = args.folder if args.prefer_recorded else roots.project_folder(args.folder)
        paths = [Path(roots.absolute_path(path)) for path in args.paths]
        work = Import(
            paths, Destination(call, folder, not args.prefer_recorded, sifts=args.everything)
        )
    else:
        raise ForestayError("invalid", "Give `paths` and `folder`, or the `ticket` of an import.")
    database = call.runtime.database
    if work.evicted_before is None:
        work.evicted_before = await database.read(retention.evicted)
    work.report.ticket = paused.put(work) if await work.step() else None
    if not work.report.ticket:
        await retention.settle_under_cap(call.runtime)
        if lost := await database.read(retention.evicted) - work.evicted_before:
            work.report.did_not_fit = lost
            work.report.warn(
                f"{plural(lost, 'message')} did not fit under `message_cap`, and the oldest went. "
                "Raise the cap and import again to add them."
            )
    return work.report


class ExportArguments(Arguments):
    path: Text


@operation(Effect.READ, tool=False)
async def export_project(call: Call, args: ExportArguments) -> exports.Exported:
    """Write the whole project to a JSON file."""
    path = Path(roots.absolute_path(args.path))
    if path.parent == call.runtime.home.database.parent.resolve() and path.suffix != ".json":
        raise ForestayError("invalid", f"{path} lies among Forestay's own files. Choose another.")
    return await call.read(partial(exports.write, path=path))
