"""The files that a command would read, write or delete, as far as its words tell."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise, takewhile
from typing import Literal

from forestay.shell.commands import (
    Invocation,
    expand_home,
    operands,
    option_values,
    program_name,
)

ChangeKind = Literal["add", "update", "delete"]

# Programs that print files, each with those of its options that take a value.
_READERS = {
    **dict.fromkeys(["cat", "bat", "tac", "less", "more", "strings", "xxd", "od", "base64"], ""),
    **dict.fromkeys(["diff", "show", "blame", "uniq", "column", "Get-Content"], ""),
    **dict.fromkeys(["head", "tail"], "-n -c"),
    **dict.fromkeys(["grep", "egrep", "fgrep", "rg"], "-e -f --regexp -A -B -C -m -g -t"),
    "sed": "-e -f",
    "awk": "-F -v -f",
    "cut": "-d -f -c",
    "sort": "-k -t -o",
    "nl": "-b -w -s -v",
}
_VIEWERS = ("cat", "bat", "nl", "head", "tail", "less", "more", "sed")
_TAKES_PATTERN = ("grep", "egrep", "fgrep", "rg", "sed", "awk")
_INTERPRETERS = {"python": ".py", "node": ".js", "ruby": ".rb", "php": ".php", "Rscript": ".r"}
_OUTPUT_OPTIONS = {
    "curl": ("-o", "--output", "-Lo", "-sLo", "-sSLo", "-fsSLo"),
    "wget": ("-O", "-qO", "--output-document"),
    "sort": ("-o", "--output"),
    "dd": ("of",),
}
# Programs that rewrite their operands when given such an option.
_IN_PLACE_OPTIONS = {
    "sed": r"-[nErsuz]*i(?!name$|path$).*|--in-place.*",
    "perl": r"-[0-9aplnw]*i.*",
    "awk": "inplace",
    "gawk": "inplace",
    "yq": "-i|--inplace",
    "prettier": "-w|--write",
    "eslint": "--fix",
    "gofmt": "-w",
    "clang-format": "-i",
    "ruff": "format|--fix",
    "black": "[^-].*",
    "isort": "[^-].*",
    "rustfmt": "[^-].*",
}
_CHANGES_NOTHING = {"--dry-run", "--cached", "--check", "--check-only", "--diff", "--help"}
_TAKES_SCRIPT = ("sed", "perl", "awk", "gawk", "yq")
_SCRIPT_OPTIONS = ("-e", "--expression", "-f", "--file", "-pe", "-ne")
_FORMATTER_OPTIONS = ("--config", "--exclude", "--select", "--ignore", "--profile", "-l")
_SUBSTITUTION = re.compile(r"(?<![a-zA-Z])s([/|#,@:])((?:\\.|(?!\1).)*+)\1((?:\\.|(?!\1).)*+)\1")
_INSERTION = re.compile(r"(?s)(?:\d+|\$|/[^/]*/)\s*[aic]\\?\s*(.*)")
_LONGEST_SCRIPT = 32 * 1024
_LITERAL = r"""['"][^'"\n]{1,300}+['"]"""
_SCRIPTED_WRITE = re.compile(
    rf"""(?x) open\(\s*+(?P<opened>{_LITERAL}|\w++)\s*+,\s*+(?:mode=)?['"](?:[wax]|r\+)
      | Path\(\s*+(?P<built>{_LITERAL}|\w++)\s*+\)\.write_ | \b(?P<held>\w++)\.write_
      | (?:(?:write|append)File(?:Sync)?|File\.write|file_put_contents)
        \(\s*+(?P<passed>{_LITERAL}|\w++)\s*+,
      | \b(?P<variable>\w++)\ ?=\ ?
        (?:(?:(?:pathlib\.)?Path\()?['"](?P<value>[^'"\n]{{1,300}}+)['"]\)?(?=\ *+(?:[;\n]|$)))?"""
)


@dataclass(frozen=True, slots=True)
class FileChange:
    """A change to one file: `added` replaces `removed`. A move is a deletion and an addition.

    Unchanged lines around an edit stand in both texts.
    """

    path: str
    kind: ChangeKind = "update"
    added: str = ""
    removed: str = ""

    @property
    def deleted(self) -> bool:
        return self.kind == "delete"


def writes(
    run: Invocation, is_folder: Callable[[str], bool] = lambda _: False
) -> Iterator[FileChange]:
    """The files that a command changes. A path that may be a folder ends with a slash."""
    redirected = (FileChange(path, added=run.stdout) for path in run.outputs)
    by_program = _changes_by_program(run, lambda path: is_folder(_locate(path, run.cwd)))
    for change in chain(redirected, by_program):
        yield replace(change, path=_locate(change.path, run.cwd))


def reads(run: Invocation) -> list[str]:
    """The files whose text a command prints, whole or in part. `{}` stands for unnamed ones."""
    program, arguments = run.program, run.arguments
    if program == "git" and arguments[:1] in (["show"], ["diff"], ["blame"], ["grep"]):
        program, *arguments = arguments
        arguments = [each.rpartition(":")[2] for each in arguments]
    if program not in _READERS or _is_in_place(program, arguments):
        return []
    paths = operands(arguments, _READERS[program].split())
    if program in _TAKES_PATTERN and not option_values(arguments, "-e", "-f", "--regexp"):
        paths = paths[1:]
    if any(program_name(layer) == "xargs" for layer in run.layers):
        paths.append("{}")
    return [_locate(path, run.cwd) for path in (*paths, *run.inputs)]


def views(run: Invocation) -> list[str]:
    """The files that a command shows as they are, as an editor's tool for reading would."""
    return reads(run) if run.program in _VIEWERS else []


def is_literal(path: str) -> bool:
    """Whether a path names one file, with no variable or wildcard in it."""
    return not (re.search(r"[$*?{]", path) or path.startswith("/dev/"))


def is_interpreter(run: Invocation) -> bool:
    return run.program in _INTERPRETERS


def inline_code(run: Invocation) -> FileChange | None:
    """The program in `python -c` or `node <<EOF`, under a name that tells its language."""
    if run.program not in _INTERPRETERS:
        return None
    code = "\n".join(option_values(run.arguments, "-c", "-e", "-r", "--eval")) or run.stdin
    return FileChange("inline-script" + _INTERPRETERS[run.program], added=code) if code else None


def _changes_by_program(run: Invocation, is_folder: Callable[[str], bool]) -> Iterator[FileChange]:
    program, arguments = run.program, run.arguments
    if program == "git" and arguments[:1] in (["rm"], ["mv"], ["apply"]):
        program, *arguments = arguments
    if _CHANGES_NOTHING.intersection(arguments):
        return
    match program:
        case "rm" | "unlink" | "rmdir" | "shred" | "trash":
            yield from (FileChange(path + "/", "delete") for path in operands(arguments))
        case "touch" | "truncate":
            yield from map(FileChange, operands(arguments, ("-r", "-d", "-t", "-s")))
        case "mkdir":
            yield from (FileChange(path + "/") for path in operands(arguments, ["-m"]))
        case "tee" | "sponge":
            yield from (FileChange(path, added=run.stdin) for path in operands(arguments))
        case "cp" | "mv" | "ln" | "install" | "rsync":
            yield from _copies(program, arguments, is_folder)
        case "patch" | "apply":
            yield from _diffed_files(run.stdin)
            if program == "patch":
                yield from map(FileChange, operands(arguments, ("-i", "-d", "-p"))[:1])
        case "git" if arguments[:1] in (["checkout"], ["restore"]):
            yield from map(FileChange, _taken_from_a_commit(arguments))
        case "find":
            yield from _found_files(arguments)
        case _ if program in _OUTPUT_OPTIONS:
            yield from map(FileChange, option_values(arguments, *_OUTPUT_OPTIONS[program]))
        case _ if _is_in_place(program, arguments):
            yield from _edits_in_place(program, arguments)
        case _ if code := inline_code(run):
            yield from map(FileChange, _written_by_script(code.added))


def _written_by_script(code: str) -> Iterator[str]:
    """List the literal paths that a script writes to, directly or through a variable."""
    named: dict[str, str] = {}
    for found in _SCRIPTED_WRITE.finditer(code[:_LONGEST_SCRIPT]):
        if found["variable"]:
            named[found["variable"]] = found["value"] or ""
        else:
            target = found["opened"] or found["built"] or found["held"] or found["passed"]
            if path := target[1:-1] if target[0] in "'\"" else named.get(target):
                yield path


def _copies(
    program: str, arguments: Sequence[str], is_folder: Callable[[str], bool]
) -> Iterator[FileChange]:
    valued = ("-t", "--target-directory", "-m", "--exclude", "--include")
    paths = operands(arguments, valued)
    if program != "rsync":
        paths += [folder + "/" for folder in option_values(arguments, *valued[:2])]
    if len(paths) < 2:
        return
    *sources, target = paths
    if target.endswith(("/", ".")) or len(sources) > 1 or is_folder(target):
        names = (os.path.basename(source.rstrip("/")) for source in sources)
        yield from (FileChange(os.path.join(target, name)) for name in names)
    else:
        yield FileChange(target + "/" if is_folder(sources[0]) else target)
    mirrors = "--delete" in arguments and not any("exclude" in each for each in arguments)
    if mirrors and sources[0].endswith("/"):
        yield FileChange(target.rstrip("/") + "/", "delete")
    if program == "mv":
        yield from (FileChange(source + "/", "delete") for source in sources)


def _taken_from_a_commit(arguments: Sequence[str]) -> Sequence[str]:
    """List what `git checkout REV -- PATH` rewrites. Undoing one's own edit changes nothing."""
    sources, paths = option_values(arguments, "-s", "--source"), operands(arguments[1:], ["-s"])
    if arguments[0] == "checkout" and "--" in arguments:
        at = arguments.index("--")
        sources, paths = operands(arguments[1:at]), list(arguments[at + 1 :])
    return [each for each in paths if each not in sources] if set(sources) - {"HEAD"} else []


def _is_in_place(program: str, arguments: Sequence[str]) -> bool:
    option = _IN_PLACE_OPTIONS.get(program)
    return option is not None and any(re.fullmatch(option, each) for each in arguments)


def _edits_in_place(program: str, arguments: Sequence[str]) -> Iterator[FileChange]:
    scripts = option_values(arguments, *_SCRIPT_OPTIONS)
    paths = [each for each in operands(arguments, _SCRIPT_OPTIONS) if each != "inplace"]
    if program in ("ruff", "black", "isort"):
        paths = operands(arguments, _FORMATTER_OPTIONS)[program == "ruff" :]
        # What a run over the whole project leaves alone is in the project's settings.
        paths = [path for path in paths if os.path.normpath(path) != "."]
        paths = [path if path.endswith((".py", ".pyi", "/")) else path + "/" for path in paths]
    if program in _TAKES_SCRIPT and not scripts:
        scripts, paths = paths[:1], paths[1:]
    pairs = [pair for script in scripts for pair in _SUBSTITUTION.findall(script)]
    inserted = [found[1] for script in scripts if (found := _INSERTION.match(script))]
    removed = "\n".join(old for _, old, _ in pairs).replace("\\", "")
    added = "\n".join([*(new for _, _, new in pairs), *inserted]).replace("\\n", "\n")
    yield from (FileChange(path, "update", added.replace("\\", ""), removed) for path in paths)


def _found_files(arguments: Sequence[str]) -> Iterator[FileChange]:
    """What `find` changes: `find web -name '*.js' -delete` deletes `web/*.js`."""
    action = [then for first, then in pairwise(arguments) if first in ("-exec", "-execdir")]
    deletes = "-delete" in arguments or action == ["rm"]
    if deletes or (action and _is_in_place(action[0], arguments[arguments.index(action[0]) :])):
        names = option_values(arguments, "-name", "-iname") or [""]
        for folder in takewhile(lambda each: not each.startswith(("-", "(", "!")), arguments):
            yield FileChange(os.path.join(folder, names[0]), "delete" if deletes else "update")


def _diffed_files(diff: str) -> Iterator[FileChange]:
    pieces = re.split(r"(?m)^--- (?:a/)?(\S+).*\n\+\+\+ (?:b/)?(\S+).*\n", diff)
    for old, new, hunks in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        added, removed = ("\n".join(re.findall(rf"(?m)^[ {sign}](.*)", hunks)) for sign in "+-")
        if new == "/dev/null":
            yield FileChange(old, "delete", added, removed)
        else:
            yield FileChange(new, "update", added, removed)


def _locate(path: str, cwd: str) -> str:
    return os.path.join(cwd, re.sub(r"^\$(?:PWD|\{PWD\})/", "", expand_home(path)))


def changed_files(run: Invocation) -> Iterator[str]:
    """List the files that a command edits, without folders, logs and what it clears away."""
    for change in writes(run):
        is_gone_from_git = change.deleted and run.program == "git"
        is_work = is_gone_from_git or not change.path.endswith(("/", ".log", ".out"))
        if is_work and not change.path.startswith("/dev/"):
            yield os.path.normpath(change.path)
