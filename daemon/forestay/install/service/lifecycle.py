"""Installing, starting and removing the service, in the steps that both managers share."""

import re
import sys
from abc import ABC, abstractmethod
from pathlib import Path
from subprocess import CompletedProcess
from typing import NamedTuple

from forestay import __version__
from forestay.base.errors import ForestayError
from forestay.base.files import write_atomically
from forestay.base.home import Home
from forestay.base.settings import load_settings
from forestay.edge.holder import lock_holder, stop_daemon
from forestay.edge.launch import health, running_port
from forestay.edge.supervisor import Supervisor
from forestay.edge.versions import interpreter


class Program(NamedTuple):
    """What a unit runs. A service has neither the shell's PATH nor its variables."""

    command: list[str]
    environ: dict[str, str]

    @classmethod
    def serving(cls, home: Home, forestay: list[str]) -> "Program":
        command = [*forestay, "serve", "--service", "--log-file", str(home.log_file)]
        return cls(command, home.environ())

    @property
    def home(self) -> Home:
        return Home.find({"HOME": str(Path.home()), **self.environ})

    def checked(self) -> "Program":
        for word in (*self.command, *self.environ.values()):
            if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", word):
                raise ForestayError(
                    "service", f"A unit cannot hold {word!r}. Use a folder with a plainer name."
                )
        return self


class Service(ABC):
    manager: str
    path: Path

    def __init__(self, home: Home) -> None:
        self.home = home
        self.program = Program.serving(home, [*interpreter(), "-m", "forestay"])

    @abstractmethod
    def available(self) -> bool:
        """Whether the manager runs for this user."""

    @abstractmethod
    def render(self) -> str: ...

    @abstractmethod
    def installed_program(self) -> Program | None:
        """What the installed unit runs, or None if that cannot be read from it."""

    @abstractmethod
    def enabled(self) -> bool:
        """Whether it starts at login."""

    @abstractmethod
    def pid(self) -> int | None:
        """The process that the manager runs now."""

    @abstractmethod
    def _load(self) -> None:
        """Make the manager read the unit anew, and start it now and at each login."""

    @abstractmethod
    def _unload(self) -> None:
        """Stop the service, delete the unit and make the manager forget it."""

    @abstractmethod
    def _halt(self) -> None: ...

    @abstractmethod
    def _start_commands(self) -> tuple[list[str], list[str], list[str]]:
        """`prepare`, `start` and `restart`, as `Supervisor` keeps them."""

    @abstractmethod
    def _await_ready(self) -> bool: ...

    def installed(self) -> bool:
        return self.path.exists()

    def warnings(self) -> list[str]:
        """Say what may keep the manager from starting this install."""
        return []

    def other_home(self) -> Home | None:
        """A user has one unit, and it may have been installed with another FORESTAY_HOME."""
        if (program := self.installed_program()) is None:
            return None
        served = program.home
        return None if served.state.resolve() == self.home.state.resolve() else served

    def install(self) -> bool:
        """Afterwards the manager runs this version on the configured port. False if it did."""
        port = load_settings(self.home, {}).port
        unit = self.render().encode()
        try:
            self.home.create()
            self._supervisor().record(self.home)
            if other := self.other_home():
                Supervisor.file(other).unlink(missing_ok=True)
            changed = not self.installed() or self.path.read_bytes() != unit
            if changed:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(self.path, unit, 0o644)
        except OSError as error:
            raise ForestayError(
                "service", f"Cannot install the service: {error}. Make that folder writable."
            ) from None
        if changed or not self.enabled():
            self._load()
        elif self._runs_this_version() and port in (0, running_port(self.home)):
            return False
        else:
            self.restart()
        return True

    def uninstall(self) -> bool:
        """The data stays. False if there was nothing to remove."""
        Supervisor.file(self.other_home() or self.home).unlink(missing_ok=True)
        if not self.installed():
            return False
        self._unload()
        return True

    def start(self) -> None:
        if not self._runs_this_version():
            self.restart()

    def stop(self) -> None:
        self._halt()
        stop_daemon(self.home)

    def restart(self) -> None:
        # One that was started on demand or by hand would keep the lock from the service.
        if lock_holder(self.home) != self.pid():
            stop_daemon(self.home)
        answer = self._supervisor().launch(restart=True)
        if answer.returncode or not self._await_ready():
            raise self._did_not_start(answer.stdout)

    def _did_not_start(self, said: str = "") -> ForestayError:
        return ForestayError(
            "service",
            f"{self.manager} could not start the daemon. Run `forestay service logs` to see why, "
            f"and `forestay doctor` for the repair. {' '.join(said.split())}".strip(),
        )

    def _runs_this_version(self) -> bool:
        report = health(self.home, timeout=5) or {}
        return report.get("version") == __version__ and self.pid() == lock_holder(self.home)

    def _supervisor(self) -> Supervisor:
        return Supervisor(str(self.path), sys.executable, *self._start_commands())


def require(answer: CompletedProcess[str]) -> None:
    if answer.returncode:
        raise ForestayError(
            "service",
            f"`{' '.join(answer.args)}` failed: {' '.join(answer.stdout.split())} "
            "Mend that, or run `forestay setup --no-service` to start the daemon on demand.",
        )
