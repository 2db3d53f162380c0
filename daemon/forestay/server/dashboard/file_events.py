"""Tells pages when a CONTEXT.md goes stale, is edited or is written.

None of that is a commit, so `/events` says nothing of it.
"""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path

from forestay.base.text import compact_json
from forestay.core.runtime import Runtime
from forestay.features.briefing.context_file import ContextFiles

_POLL_SECONDS = 0.3


async def stream(runtime: Runtime) -> AsyncIterator[dict[str, str]]:
    """Yield an event for each project whose file changed state, as the watcher last saw it."""
    files = runtime.shared(ContextFiles)
    told = _states(files)
    yield {"data": "{}"}  # Names no project: any may have changed before now.
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        before, told = told, _states(files)
        for project in {project for project, _ in before ^ told}:
            yield {"data": compact_json({"project": str(project)})}


def _states(files: ContextFiles) -> set[tuple[Path, object]]:
    """Snapshot each file's state, with a counter that reveals a change undone between two polls."""
    return {
        (file.checkout.project_root, (root, file.disk.accesses, *dict(file.last_seen()).values()))
        for root, file in files.by_root.items()
    }
