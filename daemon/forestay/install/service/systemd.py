"""The systemd user unit."""

import os
import pwd
import re
import shlex
from contextlib import suppress
from pathlib import Path

from forestay.base.errors import ForestayError
from forestay.base.files import read_text
from forestay.base.home import Home
from forestay.edge.supervisor import ask_manager
from forestay.install.service.lifecycle import Program, Service, require

UNIT = "forestay.service"

_ENV = "/usr/bin/env"

_TEMPLATE = """\
[Unit]
Description=Forestay: plan and context for coding agents
StartLimitIntervalSec=60
StartLimitBurst=15

[Service]
Type=notify
ExecStart={command}
Environment={environ}
Restart=on-failure
RestartSec=1
# 0: another daemon is running, which systemd would count as a failure to start.
# 78: a bad config.toml, an old SQLite, or a database that is damaged or too new.
RestartPreventExitStatus=0 78
# The first start after an upgrade backs up and migrates the database.
TimeoutStartSec=120
TimeoutStopSec=5
# No ProtectHome or ProtectSystem: the daemon writes CONTEXT.md into each project.
NoNewPrivileges=yes
UMask=0077

[Install]
WantedBy=default.target
"""


def render_unit(program: Program) -> str:
    executable, *arguments = program.command
    if re.search(r"""["'\\]""", executable):  # systemd refuses these in a command's first word.
        if "=" in executable:
            raise ForestayError(
                "service", f"A unit cannot run {executable!r}. Use a folder with a plainer name."
            )
        executable, arguments = _ENV, program.command
    # systemd expands $NAME in a command's arguments, but not in its first word.
    words = [executable, *(argument.replace("$", "$$") for argument in arguments)]
    return _TEMPLATE.format(
        command=" ".join(map(_quoted, words)),
        environ=" ".join(_quoted(f"{name}={value}") for name, value in program.environ.items()),
    )


def _quoted(word: str) -> str:
    word = word.replace("%", "%%")
    if re.fullmatch(r"[\w%/.=+@-]+", word, re.ASCII):
        return word
    return '"' + re.sub(r'(["\\])', r"\\\1", word) + '"'


def _words(unit: str, key: str) -> list[str]:
    values = " ".join(re.findall(rf"^\s*{key}\s*=(.*)$", unit.replace("\\\n", " "), re.MULTILINE))
    specifiers = {"%%": "%", "%h": str(Path.home())}
    return [re.sub("%[%h]", lambda m: specifiers[m[0]], word) for word in shlex.split(values)]


def _systemctl(*arguments: str) -> list[str]:
    return ["systemctl", "--user", *arguments]


def _unit_folder() -> Path:
    """Find where the manager looks for units. It does not see the shell's XDG_CONFIG_HOME."""
    if _is_login_home():
        shown = ask_manager(_systemctl("show", "--property=UnitPath", "--value")).stdout
        # The list starts with `user.control`, which lies beside the folder for the user's units.
        if first := re.match(r'("?)(/.*?/systemd/user)\.control\b', shown):
            return Path(re.sub(r"\\(.)", r"\1", first[2]) if first[1] else first[2])
    config = os.environ.get("XDG_CONFIG_HOME", "")
    return (Path(config) if os.path.isabs(config) else Path.home() / ".config") / "systemd/user"


def _is_login_home() -> bool:
    """Tell whether HOME is the user's own. Under another, the real one must not be written to."""
    with suppress(KeyError, OSError):
        return Path.home().samefile(pwd.getpwuid(os.getuid()).pw_dir)
    return False


class Systemd(Service):
    manager = "systemd"

    def __init__(self, home: Home) -> None:
        super().__init__(home)
        self.path = _unit_folder() / UNIT

    def available(self) -> bool:
        return ask_manager(_systemctl("show-environment")).returncode == 0

    def render(self) -> str:
        return render_unit(self.program.checked())

    def installed_program(self) -> Program | None:
        try:
            unit = read_text(self.path)
            executable, *arguments = _words(unit, "ExecStart")
            environ = dict(word.split("=", 1) for word in _words(unit, "Environment"))
        except (OSError, ValueError, ForestayError):
            return None
        arguments = [word.replace("$$", "$") for word in arguments]
        is_wrapped = executable == _ENV and arguments and os.path.isabs(arguments[0])
        return Program(arguments if is_wrapped else [executable, *arguments], environ)

    def enabled(self) -> bool:
        return ask_manager(_systemctl("is-enabled", UNIT)).returncode == 0

    def pid(self) -> int | None:
        shown = ask_manager(_systemctl("show", "--property=MainPID", "--value", UNIT)).stdout
        return int(shown) or None if shown.strip().isdigit() else None

    def _load(self) -> None:
        require(ask_manager(_systemctl("daemon-reload")))
        require(ask_manager(_systemctl("enable", UNIT)))
        self.restart()

    def _unload(self) -> None:
        # These fail for a unit that systemd cannot parse, which should be removed all the same.
        ask_manager(_systemctl("disable", "--now", UNIT))
        ask_manager(_systemctl("reset-failed", UNIT))
        self.path.unlink()
        ask_manager(_systemctl("daemon-reload"))

    def _halt(self) -> None:
        require(ask_manager(_systemctl("stop", UNIT)))

    def _start_commands(self) -> tuple[list[str], list[str], list[str]]:
        # A unit that has hit its start limit refuses to start until it is reset.
        prepare, start, restart = (
            _systemctl(verb, UNIT) for verb in ("reset-failed", "start", "restart")
        )
        return prepare, start, restart

    def _await_ready(self) -> bool:
        return True  # With Type=notify, systemctl has waited already.
