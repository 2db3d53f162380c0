"""The files that a command would write or delete, as far as its words tell."""

import fnmatch
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile

from forestay.shell.commands import (
    Invocation,
    expand_home,
    operands,
    option_values,
)
from forestay.features.alignment.model import FileChange

_MAX_LISTED = 2000
_INTERPRETERS = {"python": ".py", "node": ".js", "ruby": ".rb", "php": ".php", "Rscript": ".r"}
_OUTPUT_OPTIONS = {
    "curl": ("-o", "--output", "-Lo", "-sLo", "-sSLo", "-fsSLo"),
    "wget": ("-O", "-qO", "--output-document"),
    "sort": ("-o", "--output"),
    "dd": ("of",),
}
# Programs that rewrite their operands when given such an option.
_IN_PLACE_OPTIONS = {
    "sed": r"-[nErsuz]*i.*|--in-place.*",
    "perl": r"-[0-9aplnw]*i.*",
    "awk": "inplace",
    "gawk": "inplace",
    "yq": "-i|--inplace",
    "prettier": "-w|--write",
    "eslint": "--fix",
    "gofmt": "-w",
    "clang-format": "-i",
}
_TAKES_SCRIPT = ("sed", "perl", "awk", "gawk", "yq")
_SCRIPT_OPTIONS = ("-e", "--expression", "-f", "--file", "-pe", "-ne")
_SUBSTITUTION = re.compile(r"(?<![a-zA-Z])s([/|#,@:])((?:\\.|(?!\1).)*+)\1((?:\\.|(?!\1).)*+)\1")
_INSERTION = re.compile(r"(?s)(?:\d+|\$|/[^/]*/)\s*[aic]\\?\s*(.*)")
_SCRIPTED_WRITE = re.compile(
    r"""(?x) open\(\s*['"]([^'"\n]+)['"]\s*,\s*(?:mode=)?['"][wax]
      | Path\(\s*['"]([^'"\n]+)['"]\s*\)\.write_
      | (?:(?:write|append)File(?:Sync)?|File\.write|file_put_contents)\(\s*['"]([^'"\n]+)['"]"""
)


def changes(run: Invocation) -> Iterator[FileChange]:
    """Paths are absolute. One that may be a folder ends with a slash."""
    for path in run.outputs:
        yield FileChange(_locate(path, run.cwd), added=run.stdout)
    for change in _changes_by_program(run):
        for path in _expand_wildcards(_locate(change.path, run.cwd)):
            yield replace(change, path=path)


def inline_code(run: Invocation) -> FileChange | None:
    """The program in `python -c` or `node <<EOF`, under a name that tells its language."""
    if run.program not in _INTERPRETERS:
        return None
    code = "\n".join(option_values(run.arguments, "-c", "-e", "-r", "--eval")) or run.stdin
    return FileChange("inline-script" + _INTERPRETERS[run.program], added=code) if code else None


def _changes_by_program(run: Invocation) -> Iterator[FileChange]:
    program, arguments = run.program, run.arguments
    if program == "git" and arguments[:1] in (["rm"], ["mv"], ["apply"]):
        program, *arguments = arguments
    if {"--dry-run", "--cached", "--check", "--help"}.intersection(arguments):
        return
    match program:
        case "rm" | "unlink" | "rmdir" | "shred" | "trash":
            yield from (FileChange(path + "/", deleted=True) for path in operands(arguments))
        case "touch" | "truncate":
            yield from map(FileChange, operands(arguments, ("-r", "-d", "-t", "-s")))
        case "mkdir":
            yield from (FileChange(path + "/") for path in operands(arguments, ["-m"]))
        case "tee" | "sponge":
            yield from (FileChange(path, added=run.stdin) for path in operands(arguments))
        case "cp" | "mv" | "ln" | "install" | "rsync":
            yield from _copies(program, arguments, run.cwd)
        case "patch" | "apply":
            yield from _diffed_files(run.stdin)
            if program == "patch":
                yield from map(FileChange, operands(arguments, ("-i", "-d", "-p"))[:1])
        case "find":
            yield from _found_files(arguments)
        case _ if program in _OUTPUT_OPTIONS:
            yield from map(FileChange, option_values(arguments, *_OUTPUT_OPTIONS[program]))
        case _ if program in _IN_PLACE_OPTIONS:
            yield from _edits_in_place(program, arguments)
        case _ if code := inline_code(run):
            yield from (FileChange("".join(path)) for path in _SCRIPTED_WRITE.findall(code.added))


def _copies(program: str, arguments: Sequence[str], cwd: str) -> Iterator[FileChange]:
    valued = ("-t", "--target-directory", "-m", "--exclude", "--include")
    paths = operands(arguments, valued)
    if program != "rsync":
        paths += [folder + "/" for folder in option_values(arguments, *valued[:2])]
    if len(paths) < 2:
        return
    *sources, target = paths
    if target.endswith("/") or len(sources) > 1 or os.path.isdir(_locate(target, cwd)):
        names = (os.path.basename(source.rstrip("/")) for source in sources)
        yield from (FileChange(os.path.join(target, name)) for name in names)
    else:
        yield FileChange(target + "/" if os.path.isdir(_locate(sources[0], cwd)) else target)
    if program == "mv":
        yield from (FileChange(source + "/", deleted=True) for source in sources)


def _edits_in_place(program: str, arguments: Sequence[str]) -> Iterator[FileChange]:
    if not any(re.fullmatch(_IN_PLACE_OPTIONS[program], each) for each in arguments):
        return
    scripts = option_values(arguments, *_SCRIPT_OPTIONS)
    paths = [each for each in operands(arguments, _SCRIPT_OPTIONS) if each != "inplace"]
    if program in _TAKES_SCRIPT and not scripts:
        scripts, paths = paths[:1], paths[1:]
    pairs = [pair for script in scripts for pair in _SUBSTITUTION.findall(script)]
    inserted = [found[1] for script in scripts if (found := _INSERTION.match(script))]
    removed = "\n".join(old for _, old, _ in pairs).replace("\\", "")
    added = "\n".join([*(new for _, _, new in pairs), *inserted]).replace("\\n", "\n")
    yield from (FileChange(path, added.replace("\\", ""), removed) for path in paths)


def _found_files(arguments: Sequence[str]) -> Iterator[FileChange]:
    """`find web -name '*.js' -delete` is taken as deleting `web/*.js`."""
    action = option_values(arguments, "-exec", "-execdir")
    deletes = "-delete" in arguments or action == ["rm"]
    if deletes or (action == ["sed"] and "-i" in arguments):
        names = option_values(arguments, "-name", "-iname") or [""]
        for folder in takewhile(lambda each: not each.startswith(("-", "(", "!")), arguments):
            yield FileChange(os.path.join(folder, names[0]), deleted=deletes)


def _diffed_files(diff: str) -> Iterator[FileChange]:
    pieces = re.split(r"(?m)^--- (?:a/)?(\S+).*\n\+\+\+ (?:b/)?(\S+).*\n", diff)
    for old, new, hunks in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        added, removed = ("\n".join(re.findall(rf"(?m)^[ {sign}](.*)", hunks)) for sign in "+-")
        deleted = new == "/dev/null"
        yield FileChange(old if deleted else new, added, removed, deleted)


def _locate(path: str, cwd: str) -> str:
    return os.path.join(cwd, re.sub(r"^\$(?:PWD|\{PWD\})/", "", expand_home(path)))


def _expand_wildcards(path: str) -> list[str]:
    """Wildcards in the last part only. With no match the word stands, as it does in a shell."""
    folder, name = os.path.split(path.rstrip("/"))
    if not re.search(r"[*?]", name) or len(name) > 255:
        return [path]
    try:
        with os.scandir(folder) as entries:
            names = [entry.name for entry in islice(entries, _MAX_LISTED)]
    except (OSError, ValueError):
        return [path]
    visible = [each for each in names if name.startswith(".") or not each.startswith(".")]
    slash = "/" if path.endswith("/") else ""
    return [os.path.join(folder, each) + slash for each in fnmatch.filter(visible, name)] or [path]
