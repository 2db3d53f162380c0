"""The packages that a piece of a file imports or declares.

An edit shows only a fragment, which no parser would accept, so each format is read by pattern.
"""

import os
import re
from collections.abc import Iterator

from forestay.guards.code import suffix_of
from forestay.guards.packages import installed, name_in
from forestay.shell.commands import invocations

_START = r"(?:^|;)[ \t]*+"
_QUOTED = r"""['"]([^'"\s]++)['"]"""
_SCRIPT_IMPORTS = (
    rf"(?:{_START}|<script>)(?:import|export|\}})[^'\"\n;]{{0,500}}?(?<!\w)from[ \t]*{_QUOTED}",
    rf"{_START}import[ \t]*{_QUOTED}",
    rf"\b(?:require|import)\(\s*{_QUOTED}",
)
_IMPORTS = {
    "js jsx mjs cjs ts tsx mts cts vue svelte astro html": _SCRIPT_IMPORTS,
    "py pyi": (rf"\b(?:import_module|__import__)\(\s*{_QUOTED}",),
    "go": (
        r'^[ \t]*+import[ \t]+(?:[\w.]+[ \t]+)?"([^"\s]+)"',
        r'^[ \t]*+(?!return)(?:[\w.]++[ \t]+)?"([\w-]++\.[\w.-]++/[^"\s]++)"[ \t]*$',
        r'^[ \t]*+(?:_[ \t]+)?"([\w/]++)"[ \t]*$',
    ),
    "rs": (
        rf"{_START}(?:pub(?:\(\w+\))? )?(?:use|extern crate) (?:::)?(\w+(?:::\w+)*)",
        # A crate needs no `use`. The names left out are modules of the standard library.
        r"""(?<![\w:"])(?!(?:time|fs|io|net|env|process|thread|sync|path|fmt)::)([a-z]\w*+)::""",
    ),
    "java kt kts scala groovy hs elm jl": (rf"{_START}import (?:static |qualified )?([\w.]+)",),
    "swift": (rf"{_START}(?:@\w+ )?import (?:class |struct |enum |func )?([\w.]+)",),
    "c h cc cpp cxx hpp ino m mm": (r'^[ \t]*+#[ \t]*(?:include|import)[ \t]*[<"](\w[\w./-]*)',),
    "cs fs": (rf"{_START}(?:global )?(?:using|open) (?:static )?([A-Z][\w.]*)",),
    "rb rake lua": (rf"\brequire[ (]+{_QUOTED}",),
    "php": (rf"{_START}use \\?([\w\\]+)",),
    "dart": (r"""\b(?:import|export) ['"]package:(\w+)""",),
    "r": (r"""\b(?:library|require|install\.packages)\(['"]?([\w.]+)""",),
    "ex exs": (rf"{_START}(?:use|import|alias|require) ([A-Z][\w.]*)",),
    "css scss less": (r"""@(?:import|use) ['"]~?([^'"\s]+)""",),
}

_VERSION = r"(?:[~^<>=*\d]|v\d|latest|next|dev-|(?:workspace|catalog|file|link|git\w*|https?)[:+])"
_REQUIREMENT = r"""['"]([A-Za-z][\w.-]*+)(?:\[[\w, -]*+\])?[ ]*(?:[<>=!~;@(][^\n"']*+)?['"]"""
_TOML_KEY = (
    rf"""^[ \t]*+"?([\w-]++)"?(?:\.workspace|\.version|[ \t]*=[ \t]*(?:\{{|['"]{_VERSION}))"""
)
_LISTED = r"^[ \t]*+(?:-e[ \t]+|-[ \t]+)?(\w\S*)"
_MANIFESTS = {
    r"(?:package|composer|deno|bower)\.jsonc?": (
        rf'"(?!version")([^"\s]++)"\s*:\s*"(?:{_VERSION}|")',
        r'"((?:npm|jsr):[^"\s]+)"',
    ),
    r".*(?:requirements|constraints).*\.(?:txt|in)|environment\.ya?ml|conanfile\.txt": (_LISTED,),
    r"setup\.cfg": (r"^[ \t]++(\w\S*)",),
    r"pyproject\.toml|pipfile|setup\.py": (_REQUIREMENT, _TOML_KEY),
    r"cargo\.toml": (_TOML_KEY, r"dependencies\.([\w-]+)\]", rf"\bpackage = {_QUOTED}"),
    r"go\.mod": (r"^[ \t]*+(?:require[ \t]+)?(\S++)[ \t]+v\d",),
    r"gemfile|podfile|.*\.(?:gemspec|podspec)": (rf"(?:\bgem|\bpod|dependency)[ (]+{_QUOTED}",),
    r".*\.gradle(?:\.kts)?|libs\.versions\.toml": (r"""['"]([\w.-]++:[\w.-]++)[:'"]""",),
    r"pom\.xml": (r"<(?:artifactId|groupId)>\s*([\w.-]+)",),
    r".*\.(?:[cf]sproj|props)|packages\.config": (
        r'<(?:Package(?:Reference|Version) Include|package id)="([^"\s]+)"',
    ),
    r"package\.swift": (rf"\burl:\s*{_QUOTED}", rf"\.product\(name:\s*{_QUOTED}"),
    r"pubspec\.yaml": (r"^  (\w+):",),
    r"mix\.exs": (r"\{:(\w+),",),
    r"cmakelists\.txt": (r"(?i)\b(?:find_package|FetchContent_Declare)\(\s*([\w-]+)",),
}

# In Python's manifests, quoted words outside these are requirements.
_NOT_REQUIREMENTS = re.compile(
    r"""(?msx) ^\[+(?:tool\.(?!poetry|uv|pdm|hatch)|project\.(?:urls|scripts)) .*? (?=^\[|\Z)
      | \b(?:keywords|classifiers|packages|exclude|include|module|members|extras)
        \s*=\s*\[[^\]]*+\]?
      | \b(?:name|description|readme|license)\s*=\s*['"][^'"\n]*+"""
)
_PYTHON_IMPORT = re.compile(
    rf"(?m){_START}(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(?:\(\s*)?([\w., \t*]+)"
)
_RUNS_COMMANDS = re.compile(r".*dockerfile.*|containerfile|makefile|justfile|.*\.(?:sh|bash|ya?ml)")
_COMMAND_PREFIX = re.compile(r"(?m)^[ \t]*+(?:RUN |(?:- )?run: |- |@)")


def named_in(path: str, code: str) -> Iterator[str]:
    """`code` is free of comments."""
    name, suffix = os.path.basename(path).lower(), suffix_of(path)
    if os.path.basename(os.path.dirname(path)) == "requirements":
        name = f"requirements-{name}"
    if suffix in ("py", "pyi", "ipynb"):
        yield from _python_imports(code)
    for suffixes, sources in _IMPORTS.items():
        if suffix in suffixes.split():
            yield from _captured(sources, code)
    for names, sources in _MANIFESTS.items():
        if re.fullmatch(names, name):
            declared = _NOT_REQUIREMENTS.sub("", code) if _REQUIREMENT in sources else code
            yield from _captured(sources, declared)
    if _RUNS_COMMANDS.fullmatch(name):
        for run in invocations(_COMMAND_PREFIX.sub("", code), "/"):
            yield from installed(run)


def _captured(sources: tuple[str, ...], code: str) -> Iterator[str]:
    for source in sources:
        specs = re.findall(source, code, re.MULTILINE)
        yield from filter(None, (name_in(re.sub(r"::|\\", ".", spec)) for spec in specs))


def _python_imports(code: str) -> Iterator[str]:
    for module, names in _PYTHON_IMPORT.findall(code):
        if not module.startswith("."):
            for name in re.findall(r"(?:^|,)\s*+([\w.*]+)", names):
                yield f"{module}.{name}".strip(".*")
