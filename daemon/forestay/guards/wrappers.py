"""Finds the command behind a wrapper that the shell reader does not know, by where it stands.

A wrapper takes options, perhaps a verb such as `exec` with one name, and then a command. A program
that takes names has a verb of its own before them, as in `brew install npm yarn`.
"""

import os
import re
from collections.abc import Iterator

from forestay.guards.commands import takes_data
from forestay.shell.commands import Invocation, command_in, invocations
from forestay.shell.files import writes

_LONGEST_PREFIX = 12
_RUNS = re.compile(r"exec(?:ute)?|run|x|shell|develop|with|env|proxy|wrap|do")
_SCRIPT_OPTIONS = ("-c", "--run", "--command", "--")
# By shape, their quoted commands are no different from the text in `notify 'npm ci is done'`.
_TAKES_LINES = ("ssh", "tmux", "parallel", "concurrently", "hyperfine")
_PLAIN_WORD = re.compile(r"[A-Za-z][\w:@+-]*")


def wrapped(run: Invocation, depth: int = 2) -> Iterator[Invocation]:
    """Yield the commands that a command's arguments seem to be."""
    if len(words := run.layers[-1]) == 1 and " " in words[0].text and len(run.layers) > 1:
        yield from invocations(words[0].text, run.cwd)  # As in `watch 'make test'`.
    if takes_data(run) or any(writes(Invocation(run.layers, run.cwd))):
        return
    names_allowed = 0
    for at, word in enumerate(words[1:_LONGEST_PREFIX], 1):
        before = words[at - 1].text
        takes_lines = before in _SCRIPT_OPTIONS or run.program in _TAKES_LINES
        if word.quoted and " " in word.text and takes_lines:
            yield from invocations(word.text, run.cwd)
        elif before == "--" or (names_allowed >= 0 and _may_begin_a_command(run, at)):
            for inner in command_in(words[at:], run.cwd):
                # A second wrapper is a bare name, as in `retry 3 chronic make`. Right after the
                # program, such a name is its verb.
                is_bare = depth and at > 1 and not before.startswith("-")
                yield from (inner, *(wrapped(inner, depth - 1) if is_bare else ()))
        if _RUNS.fullmatch(word.text):
            names_allowed = 1
        elif _PLAIN_WORD.fullmatch(word.text) and not before.startswith("-"):
            names_allowed -= 1


def maybe_wrapped(run: Invocation) -> Iterator[Invocation]:
    """Also take a sole operand for a command, as in `rtk pytest`. That is too weak to deny on."""
    yield from wrapped(run)
    given = run.arguments
    if given and not takes_data(run) and (len(given) == 1 or _RUNS.fullmatch(given[0])):
        yield from command_in(run.layers[-1][-1:], run.cwd)


def _may_begin_a_command(run: Invocation, at: int) -> bool:
    """Tell a program with arguments from a last operand, a quoted one or a folder's name."""
    word, *arguments = run.layers[-1][at:]
    is_name = not word.quoted and bool(_PLAIN_WORD.fullmatch(os.path.basename(word.text)))
    return is_name and bool(arguments) and not os.path.isdir(os.path.join(run.cwd, word.text))
