"""The launchd agent."""

import os
import plistlib
import re
import time
from pathlib import Path
from xml.parsers.expat import ExpatError

from forestay.base.home import Home
from forestay.base.platform import protected_folder
from forestay.edge.launch import await_health
from forestay.edge.supervisor import ask_manager
from forestay.install.service.lifecycle import Program, Service, require

LABEL = "dev.forestay.daemon"

_THROTTLE_SECONDS = 10
_BUSY = 5
_BOOTSTRAP_ATTEMPTS = 20


def render_plist(program: Program) -> str:
    agent = {
        "Label": LABEL,
        "ProgramArguments": program.command,
        "EnvironmentVariables": program.environ,
        # The daemon keeps its own log. This one says why Python could not even start it.
        "StandardErrorPath": str(program.home.start_log),
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": _THROTTLE_SECONDS,
        "ExitTimeOut": 5,
        # Hooks wait for the daemon, and launchd slows the disk and CPU of any other type.
        "ProcessType": "Interactive",
        "Umask": 0o077,
    }
    return plistlib.dumps(agent, sort_keys=False).decode()


class Launchd(Service):
    manager = "launchd"

    def __init__(self, home: Home) -> None:
        super().__init__(home)
        self.path = Path.home() / f"Library/LaunchAgents/{LABEL}.plist"
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{LABEL}"
        self._bootstrap = ["launchctl", "bootstrap", self._domain, str(self.path)]

    def available(self) -> bool:
        return ask_manager(["launchctl", "print", self._domain]).returncode == 0

    def render(self) -> str:
        return render_plist(self.program.checked())

    def warnings(self) -> list[str]:
        folder = protected_folder([self.program.command[0], __file__, self.home.state])
        if folder is None:
            return []
        return [
            f"Forestay or its state lies in {folder}, which macOS may refuse to a launch agent. "
            f"Move it out of there, or give {self.program.command[0]} Full Disk Access."
        ]

    def installed_program(self) -> Program | None:
        try:
            agent = plistlib.loads(self.path.read_bytes())
            executable, *arguments = agent["ProgramArguments"]
            return Program([executable, *arguments], agent.get("EnvironmentVariables", {}))
        except (OSError, ValueError, ExpatError, KeyError, TypeError):
            return None

    def enabled(self) -> bool:
        listed = ask_manager(["launchctl", "print-disabled", self._domain]).stdout
        return not re.search(rf'"{re.escape(LABEL)}" => (disabled|true)', listed)

    def pid(self) -> int | None:
        shown = ask_manager(["launchctl", "print", self._target]).stdout
        found = re.search(r"^\s*pid = (\d+)$", shown, re.MULTILINE)
        return int(found[1]) if found else None

    def _load(self) -> None:
        # launchd reads a plist only when it is bootstrapped.
        self.stop()
        require(ask_manager(["launchctl", "enable", self._target]))
        for _ in range(_BOOTSTRAP_ATTEMPTS):
            answer = ask_manager(self._bootstrap)
            if answer.returncode != _BUSY:  # As it is for some seconds after a bootout.
                break
            time.sleep(0.5)
        require(answer)
        # In spite of RunAtLoad, launchd sometimes leaves the job stopped.
        ask_manager(["launchctl", "kickstart", self._target])
        if not self._await_ready():
            raise self._did_not_start()

    def _unload(self) -> None:
        self._halt()
        self.path.unlink()

    def _halt(self) -> None:
        # Fails when the agent is not loaded, which is what we want it to be.
        ask_manager(["launchctl", "bootout", self._target])

    def restart(self) -> None:
        if ask_manager(["launchctl", "print", self._target]).returncode:
            self._load()
        else:
            super().restart()

    def _start_commands(self) -> tuple[list[str], list[str], list[str]]:
        kickstart = ["launchctl", "kickstart"]
        return self._bootstrap, [*kickstart, self._target], [*kickstart, "-k", self._target]

    def _await_ready(self) -> bool:
        return await_health(self.home, appear_within=_THROTTLE_SECONDS + 5) is not None
