"""Makes an editor load a project's context file by itself, for people who use no hooks."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from forestay.install.files.edits import Edit, Outcome, Refusal
from forestay.install.files.text import TextFile

SHARED_MODE = 0o644  # these files are meant to be committed


class Link(NamedTuple):
    """A file in the project, and the change to its text that loads the context file."""

    path: Path
    change: Callable[[str], str]
    caveat: str | None = None


def make_link(link: Link, root: Path) -> Outcome:
    # A repository that was just cloned can hold a symlink to any of the user's files.
    if not Path(os.path.realpath(link.path)).is_relative_to(root):
        return Refusal(link.path, "it is a link to a file outside the project")
    try:
        file = TextFile.read(link.path)
        edit = Edit(file, link.change(file.text or ""), made=[])
        if edit.changes:
            file.write(edit.text, SHARED_MODE)
    except (OSError, ValueError) as error:
        return Refusal.because(link.path, error)
    return edit


def with_line(line: str, header: str = "") -> Callable[[str], str]:
    """Return a change that adds `line` once, and starts an empty file with `header`."""

    def change(text: str) -> str:
        if line in map(str.strip, text.splitlines()):
            return text
        newline = "\r\n" if "\r\n" in text else "\n"
        text = text or header
        if text and not text.endswith("\n"):
            text += newline
        return text + (newline if text else "") + line + newline

    return change
