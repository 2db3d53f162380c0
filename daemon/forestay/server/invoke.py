"""Runs an operation for a request, whether it came by MCP, the API or the dashboard."""

import difflib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import structlog

from forestay.base.errors import ForestayError
from forestay.base.text import shorten
from forestay.core.operation import Operation
from forestay.core.runtime import Call, Runtime
from forestay.core.scope import NOWHERE, Caller, Checkout
from forestay.features.projects import store as projects
from forestay.server import catalog, context_files, hooks
from forestay.server.validation import parse_arguments

log = structlog.get_logger()

_LISTED_PROJECTS = 20


async def invoke(
    runtime: Runtime,
    name: str,
    arguments: Mapping[str, Any],
    *,
    project: str | Checkout | None = None,
    caller: Caller | None = None,
) -> dict[str, Any]:
    """Validate the arguments, run the operation and return its result as JSON values.

    A `project` among the arguments overrides the one given here. Raises only `ForestayError`.
    """
    operation = find_operation(name, catalog.operations())
    with failures_explained(name):
        parsed, redacted = parse_arguments(operation, arguments)
        call = Call(runtime, name, caller=caller or Caller())
        if operation.needs_project:
            call.where = _project_argument(arguments) or project or NOWHERE
            if operation.tool:
                await hooks.identify(call, arguments)
            if call.where is NOWHERE:
                raise await no_project(runtime)
        result = (await operation.run(call, parsed)).model_dump(mode="json")
        if redacted:
            result["redacted"] = redacted
        if call.wants_context_file:
            result |= await context_files.publish_for(call)
        return _with_project(result, call.checkout)


def find_operation(name: str, offered: Mapping[str, Operation]) -> Operation:
    if name in offered:
        return offered[name]
    name = shorten(name, 80)
    close = difflib.get_close_matches(name, offered, n=1)
    hint = f"Did you mean `{close[0]}`?" if close else f"Use one of: {', '.join(catalog.tools())}."
    raise ForestayError("unknown_tool", f"There is no tool `{name}`. {hint}")


async def no_project(runtime: Runtime) -> ForestayError:
    """Build the error for a request that names no project, listing the known ones."""
    known = [project.root for project in await runtime.database.read(projects.all_projects)]
    listed = ", ".join(known[:_LISTED_PROJECTS]) or "none yet"
    if len(known) > _LISTED_PROJECTS:
        listed += ", and more (call list_projects)"
    return ForestayError(
        "no_project",
        "This request names no project. Pass `project`, the absolute path of the folder that you "
        "work in, or connect with ?project=PATH or an X-Forestay-Project header. "
        f"Known projects: {listed}.",
    )


@contextmanager
def failures_explained(name: str) -> Iterator[None]:
    try:
        yield
    except ForestayError as error:
        log.info("refused", operation=name, code=error.code)
        raise
    except Exception as error:
        log.exception("failed", operation=name)
        raise ForestayError(
            "internal",
            f"Forestay failed in {name} ({type(error).__name__}). That is a bug: the daemon's log "
            "says where. Please report it.",
        ) from error


def _project_argument(arguments: Mapping[str, Any]) -> str | None:
    named = arguments.get("project")
    if named is None or isinstance(named, str):
        return named
    raise ForestayError("invalid", "`project` must be text: the absolute path of the folder.")


def _with_project(result: dict[str, Any], checkout: Checkout) -> dict[str, Any]:
    result["project"] = None if checkout is NOWHERE else str(checkout.root)
    if checkout.is_linked:
        result["worktree_of"] = str(checkout.project_root)
    if checkout.notice:
        result["notice"] = checkout.notice
    return result
