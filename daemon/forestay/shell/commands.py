"""The programs that a shell line would run, seen through wrappers such as `sudo` and `bash -c`."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import takewhile

from forestay.shell.syntax import SimpleCommand, Word, parse, unescape
from forestay.shell.variables import Variables

_MAX_DEPTH = 8
_STORED_LENGTH = 2000
_MAX_TAILS = 40
_MAX_FOLDER_LENGTH = 4096
_KEYWORDS = {"if", "then", "elif", "else", "while", "until", "do", "!", "{"}
_NOT_COMMANDS = {"for", "select", "case", "esac", "fi", "done", "}", "function"}
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "su"}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")

# Each wrapper, with those of its options that take a value.
_WRAPPERS = {
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group",
    "doas": "-u -C",
    "env": "-u -C --unset --chdir",
    "nice": "-n",
    "ionice": "-c -n",
    "timeout": "-s -k --signal --kill-after",
    "time": "-f -o",
    "watch": "-n",
    "stdbuf": "-i -o -e",
    "xargs": "-I -n -P -L -d -a -s -E",
    "exec": "-a",
    "npx": "-p --package",
    "uvx": "--from --with -p --python",
    "uv run": "--with -p --python --project --directory --group --extra",
    "conda run": "-n -p --name --prefix",
    **dict.fromkeys(["command", "builtin", "nohup", "setsid", "busybox", "corepack"], ""),
    **dict.fromkeys(["bunx", "npm exec", "pnpm exec", "pnpm dlx", "yarn dlx", "bundle exec"], ""),
    **dict.fromkeys(["poetry run", "pipenv run", "pdm run", "pipx run", "python -m"], ""),
}

# Options that may stand between a program and its subcommand, and take a value.
_LEADING_OPTIONS = {
    "git": "-C -c --git-dir --work-tree",
    "npm": "--prefix -w --workspace",
    "pnpm": "-C --dir -F --filter",
    "yarn": "--cwd",
    "uv": "--directory --project",
    "kubectl": "-n --namespace --context --kubeconfig",
    "docker": "-H --host --context",
    "terraform": "",
}


@dataclass(frozen=True)
class Invocation:
    """One simple command. `layers` is the command as written, then without each wrapper in turn."""

    layers: tuple[tuple[Word, ...], ...]
    cwd: str
    outputs: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    stdin: str = ""
    piped: bool = False
    joined_by: str = ""
    """The operator before it. A command inside another, as in `bash -c`, counts as `&&`."""

    @cached_property
    def program(self) -> str:
        return program_name(self.layers[-1])

    @cached_property
    def arguments(self) -> list[str]:
        return [word.text for word in self.layers[-1][1:]]

    @property
    def folder(self) -> str:
        """Where it works, which an option such as `git -C` can change."""
        if self.program not in _LEADING_OPTIONS or len(self.layers) < 2:
            return self.cwd
        words = [word.text for word in self.layers[-2]]
        named = option_values(words, "-C", "--prefix", "--dir", "--cwd", "--directory")
        return os.path.normpath(os.path.join(self.cwd, *map(expand_home, named[:1])))

    @property
    def stdout(self) -> str:
        """What it prints, where the line itself tells."""
        if self.program == "echo":
            return unescape(" ".join(re.sub(r"^-[neE]+$", "", each) for each in self.arguments))
        if self.program == "printf":
            return unescape("\n".join(self.arguments))
        return self.stdin if self.program in ("cat", "tee") else ""


def invocations(line: str, cwd: str = "", depth: int = 0) -> Iterator[Invocation]:
    """Every command that a line runs, in order, each with the folder that it runs in."""
    folders: dict[tuple[int, ...], str] = {(): cwd}
    printed: dict[SimpleCommand | None, str] = {}
    variables, exits_on_error = Variables(), False
    for command in parse(line):
        scope = command.subshells
        while scope not in folders:
            scope = scope[:-1]
        words = variables.filled(command.words)
        variables.note(words)
        run = Invocation(
            _peel(words),
            folders[scope],
            tuple(path for each in command.outputs for path in variables.spellings(each)),
            tuple(command.inputs),
            command.here_text or printed.get(command.piped_from, ""),
            piped=command.piped_from is not None,
            joined_by=_joint(command, exits_on_error, depth),
        )
        if run.program == "set" and re.match(r"-[a-z]*e", " ".join(run.arguments)):
            exits_on_error = True
        printed[command] = run.stdout
        if run.program in ("cd", "pushd", "popd"):
            folders[command.subshells] = _next_folder(run, cwd)
        yield from _with_inner(run, depth)


@lru_cache(maxsize=512)
def stored_invocations(line: str, cwd: str = "") -> tuple[Invocation, ...]:
    """The commands at the start of a line, remembered because each brief reads them again."""
    return tuple(invocations(line[:_STORED_LENGTH], cwd))


def sole_pipeline(line: str) -> Invocation | None:
    """The first command of a line that is one pipeline and no more."""
    starts = [run for run in stored_invocations(line) if not run.piped and run.program != "cd"]
    return starts[0] if len(starts) == 1 else None


def with_tails(run: Invocation) -> Iterator[Invocation]:
    """A command, and whatever its arguments might run, as in `ssh host "cat a"`. This guesses."""
    yield run
    words = run.layers[-1][1:_MAX_TAILS]
    if run.program in ("echo", "printf", "git", "gh", "grep", "rg"):
        return
    for at, word in enumerate(words):
        if word.quoted and " " in word.text:
            yield from invocations(word.text, run.cwd)
        else:
            yield replace(run, layers=(words[at:],))


def command_in(words: Sequence[Word], cwd: str) -> Iterator[Invocation]:
    """Read some of a command's words as a command of their own, with all that it runs."""
    return _with_inner(Invocation(_peel(words), cwd, joined_by="&&"), _MAX_DEPTH - 2)


def program_name(words: Sequence[Word]) -> str:
    """A program's plain name: `/usr/bin/python3.12` is `python`, `prisma@latest` is `prisma`."""
    name = os.path.basename(words[0].text) if words else ""
    return re.sub(r"^(python|pip)[\d.]+$|(?<=\w)@[\w.^~]+$", r"\1", name)


def operands(arguments: Sequence[str], valued: Collection[str] = ()) -> list[str]:
    """The arguments that are neither options nor the values of the `valued` options."""
    found: list[str] = []
    remaining = iter(arguments)
    for argument in remaining:
        if argument == "--":
            found += remaining
        elif argument in valued:
            next(remaining, None)
        elif argument and not argument.startswith("-"):
            found.append(argument)
    return found


def option_values(arguments: Sequence[str], *names: str) -> list[str]:
    values = []
    for argument, following in zip(arguments, [*arguments[1:], ""], strict=False):
        name, equals, value = argument.partition("=")
        if name in names:
            values.append(value if equals else following)
    return values


def script_of(run: Invocation) -> str | None:
    """The shell text that `bash -c`, `eval` or a shell on the end of a pipe is given."""
    if run.program == "eval":
        return " ".join(run.arguments)
    if run.program not in _SHELLS:
        return None
    for at, argument in enumerate(run.arguments):
        if re.fullmatch(r"-(?=[a-zA-Z]*c)[a-zA-Z]+|--command", argument):
            return next(iter(operands(run.arguments[at + 1 :])), "")
    return None if operands(run.arguments, ["-o", "-euo"]) else run.stdin


def _joint(command: SimpleCommand, exits_on_error: bool, depth: int) -> str:
    """Give the operator before a command. It acts as `&&` before `then`, and after `set -e`."""
    is_then = command.words[:1] == [Word("then")]
    if command.joined_by in (";", "\n") and (is_then or exits_on_error):
        return "&&"
    return command.joined_by or ("&&" if depth else "")


def _with_inner(run: Invocation, depth: int) -> Iterator[Invocation]:
    yield run
    if depth >= _MAX_DEPTH:
        return
    if script := script_of(run):
        yield from invocations(script, run.cwd, depth + 1)
    elif run.program == "find":
        words = iter(run.layers[-1])
        for word in words:
            if word.text in ("-exec", "-execdir", "-ok"):
                inner = takewhile(lambda each: each.text not in (";", "+"), words)
                yield from _with_inner(Invocation(_peel(list(inner)), run.cwd), depth + 1)


def _next_folder(run: Invocation, start: str) -> str:
    """Where `cd` leads. `cd -` and `popd` are taken to lead back to where the line began."""
    target = operands(run.arguments)
    if not target:
        return start
    folder = os.path.normpath(os.path.join(run.cwd, expand_home(target[0])))
    return folder[:_MAX_FOLDER_LENGTH]


def expand_home(path: str) -> str:
    return re.sub(r"^(?:~|\$HOME|\$\{HOME\})(?=/|$)", lambda _: os.path.expanduser("~"), path)


def _peel(words: Sequence[Word]) -> tuple[tuple[Word, ...], ...]:
    keywords = len(list(takewhile(lambda word: word.text in _KEYWORDS, words)))
    layer = tuple(words[keywords:])
    if layer and layer[0].text in _NOT_COMMANDS:
        return ((),)
    layers = [layer]
    while len(layers) <= _MAX_DEPTH and (layer := _unwrap(layer)):
        layers.append(layer)
    return tuple(layers)


def _unwrap(words: tuple[Word, ...]) -> tuple[Word, ...]:
    """The command inside this one, or nothing."""
    if assignments := list(takewhile(lambda word: _ASSIGNMENT.match(word.text), words)):
        return words[len(assignments) :]
    if len(words) < 2:
        return ()
    program, first = program_name(words), words[1].text
    if program == "command" and first in ("-v", "-V"):
        return ()
    if (valued := _WRAPPERS.get(f"{program} {first}")) is not None:
        return _after_options(words[2:], valued)
    if (valued := _WRAPPERS.get(program)) is not None:
        inner = _after_options(words[1:], valued)
        return inner[1:] if program == "timeout" else inner
    if program in _LEADING_OPTIONS and first.startswith("-"):
        inner = _after_options(words[1:], _LEADING_OPTIONS[program])
        return (words[0], *inner) if inner else ()
    return ()


def _after_options(words: tuple[Word, ...], valued: str) -> tuple[Word, ...]:
    at = 0
    while at < len(words) and words[at].text.startswith("-"):
        at += 2 if words[at].text in valued.split() else 1
    return words[at:]
