"""The operations that register and move projects."""

import shlex
from dataclasses import replace

from forestay.base import roots
from forestay.base.errors import ForestayError
from forestay.core.models import Arguments, Result, Text
from forestay.core.operation import Effect, operation
from forestay.core.scope import Scope
from forestay.features.projects import store
from forestay.features.projects.identity import fingerprint
from forestay.features.projects.locating import checkout_at, locate


class Folder(Arguments):
    folder: Text


class Move(Arguments):
    old: Text
    new: Text


class Root(Result):
    root: str


class Registered(Root):
    warnings: list[str]


@operation(Effect.WRITE, tool=False, needs_project=False)
def register_project(scope: Scope, args: Folder) -> Registered:
    """Make a folder a root of its own, even inside a repository."""
    folder = roots.project_folder(args.folder)
    before = locate(replace(scope, writing=False), folder)
    scope.checkout = checkout_at(scope, folder)
    store.register(scope.tx, scope.project_id)
    warnings = []
    if before.project_id not in (0, scope.project_id):
        undo = shlex.join(["forestay", "projects", "remove", folder])
        warnings.append(
            f"The plan and rules of {before.root} no longer apply in it. Undo: `{undo}`"
        )
    return Registered(root=str(scope.checkout.root), warnings=warnings)


@operation(Effect.WRITE, tool=False, needs_project=False)
def move_project(scope: Scope, args: Move) -> Root:
    """Give a project's state to the folder that it has moved to."""
    new = roots.project_folder(args.new)
    project = known_project(scope, args.old)
    if roots.main_root(new) != new:
        raise ForestayError(
            "conflict", f"{new} is a worktree of {roots.main_root(new)}. Name that folder instead."
        )
    if project.root != new and store.project_at(scope.tx, new):
        raise ForestayError(
            "conflict",
            f"{new} has state of its own already. Save that with `forestay export FILE`, run "
            f"`forestay projects remove {shlex.quote(new)}`, move, and `forestay import FILE`.",
        )
    store.move_project(scope.tx, project, new, fingerprint(new))
    if not roots.holds_git(new):
        store.register(scope.tx, project.id)
    scope.checkout = checkout_at(scope, new)
    return Root(root=new)


def known_project(scope: Scope, folder: str) -> store.Project:
    """Find the project with exactly this root, which need not exist on disk any more."""
    root = roots.absolute_path(folder)
    if project := store.project_at(scope.tx, root):
        return project
    raise ForestayError(
        "not_found", f"{root} is not the root of a known project. `forestay projects` lists them."
    )
