"""Package names: those that a command installs, and whether one is a forbidden one."""

import fnmatch
import re
from collections.abc import Iterator

from forestay.shell.commands import (
    Invocation,
    operands,
    option_values,
    program_name,
)

_INSTALL = re.compile(
    r"""(?x)(?:
        (?:npm|pnpm|bun|cnpm|deno)\ (?:install|i|in|add) | yarn\ (?:global\ |workspace\ \S+\ )?add
      | (?:expo|ng|astro|pdm|rye|pixi|poetry|uv|cargo|bundle|apk)\ (?:add|install)
      | (?:uv\ (?:pip|tool)|pip|pipx|pipenv|conda|mamba|micromamba|gem|vcpkg|nuget|luarocks|cabal
          |opam|apt|apt-get|dnf|yum|zypper|brew|port|snap|choco|winget|scoop)\ install
      | go\ (?:get|install) | composer\ (?:global\ )?require | (?:dart|flutter)\ pub\ add
      | dotnet\ (?:add\ (?:\S+\ )?package|package\ add|tool\ install) | pipx\ inject\ \S+
      | swift\ package\ add-dependency | pacman(?=\ ) )(?:\ |$)"""
)
# These fetch the first package named, and pass it the remaining arguments.
_FETCH = re.compile(
    r"(?:npx|bunx|uvx|pipx run|(?:pnpm|yarn) dlx|(?:npm|pnpm|yarn|bun) (?:create|init)"
    r"|go run(?= [\w-]+\.[\w.-]+/)) (\S+)"
)
_VALUED_OPTIONS = (
    *("-r", "--requirement", "-c", "--constraint", "--channel", "-i", "--index-url", "--index"),
    *("--extra-index-url", "--target", "--prefix", "--python", "--group", "-G", "--optional"),
    *("--extras", "--features", "-F", "--filter", "--workspace", "--registry", "--tag", "-n"),
    *("--name", "--version", "--path", "--rename", "-p", "--package", "--cwd", "--dir", "-C"),
)
# Distributions that are imported under an unrelated name.
_IMPORTED_AS = {
    "attrs": "attr",
    "beautifulsoup4": "bs4",
    "djangorestframework": "rest-framework",
    "grpcio": "grpc",
    "mysqlclient": "mysqldb",
    "opencv-python": "cv2",
    "pillow": "pil",
    "protobuf": "google/protobuf",
    "psycopg2-binary": "psycopg2",
    "pycryptodome": "crypto",
    "pyjwt": "jwt",
    "pyserial": "serial",
    "pytorch": "torch",
    "pyyaml": "yaml",
    "pyzmq": "zmq",
    "scikit-image": "skimage",
    "scikit-learn": "sklearn",
}


def installed(run: Invocation) -> Iterator[str]:
    for layer in run.layers:
        program, arguments = program_name(layer), [word.text for word in layer[1:]]
        if "--dry-run" in arguments or (program == "pacman" and not _syncs(arguments)):
            continue
        words = [each.replace(" ", "") for each in operands(arguments, _VALUED_OPTIONS)]
        line = " ".join([program, *words])
        if install := _INSTALL.match(line):
            specs = line[install.end() :].split()
        else:
            specs = [fetch[1]] if (fetch := _FETCH.match(line)) else []
        if program in ("uv", "uvx"):
            specs += option_values(arguments, "--with", "--from")
        yield from filter(None, map(name_in, specs))


def name_in(spec: str) -> str:
    """The name in `redis[hiredis]>=5`, `@scope/pkg@2` or a Git address. A path has none."""
    if spec.endswith("@none"):
        return ""
    spec = re.sub(r"^(?:.*[#&]egg=|.*@npm:|npm:|jsr:|node:|(?:git\+)?\w+://(?:git@)?)", "", spec)
    found = re.match(r"@?\w[\w.+/:-]*", spec)
    return found[0].removesuffix(".git") if found else ""


def is_package(forbidden: str, name: str) -> bool:
    """`react` covers `react/jsx-runtime`, but neither `preact` nor `react-dom`."""
    wanted = _normal(forbidden if "*" in forbidden else name_in(forbidden.strip()))
    aliases = {wanted, _IMPORTED_AS.get(wanted, wanted), wanted.removeprefix("python-")}
    return any(
        fnmatch.fnmatchcase(candidate, alias.replace("/", "-"))
        for candidate in _candidates(name)
        for alias in aliases
    )


def _syncs(arguments: list[str]) -> bool:
    return any(re.fullmatch(r"-S[yu]*", argument) for argument in arguments)


def _normal(name: str) -> str:
    return re.sub(r"[/.:\\]+", "/", name.lower().replace("_", "-").strip("@/ "))


def _candidates(name: str) -> Iterator[str]:
    """Each namespace that holds the name, and the part by which people know it."""
    parts = _normal(name).split("/")[:8]
    for count in range(1, len(parts) + 1):
        yield "-".join(parts[:count])
    if re.match(r"[\w-]+\.[\w.-]+/", name):  # github.com/owner/repository
        yield from map(_normal, name.split("/")[1:3])
    elif parts[0] in ("com", "org", "io", "net"):  # org.hibernate.Session
        yield from parts[1:2]
    if ":" in name:  # group:artifact
        yield _normal(name.split(":")[1]).replace("/", "-")
