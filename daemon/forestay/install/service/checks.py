"""Checks the service, for `forestay doctor`."""

import os
from collections.abc import Iterator

from forestay import __version__
from forestay.edge.holder import lock_holder
from forestay.edge.versions import installed_version, interpreter
from forestay.install.findings import Finding, failure, ok, warning
from forestay.install.service.lifecycle import Program, Service

_REINSTALL = "Run `forestay service install`."


def diagnose(service: Service) -> list[Finding]:
    if not service.installed():
        if service.available():
            return [warning("service", "Not installed, so nothing starts at login.", _REINSTALL)]
        repair = "None is needed: editors start the daemon on demand."
        return [warning("service", "There is no service manager here.", repair)]
    program = service.installed_program()
    if program is None:
        return [failure("service", f"{service.path} names no program to run.", _REINSTALL)]
    if fault := _program_fault(program):
        return [failure("service", f"{service.path} runs {fault}.", _REINSTALL)]
    healthy = ok("service", f"{service.path} starts the daemon at login.")
    return list(_supervision_problems(service)) or [healthy]


def _program_fault(program: Program) -> str | None:
    executable = program.command[0]
    if not os.access(executable, os.X_OK):
        return f"{executable}, which is gone, as it can be after a Python upgrade"
    if "-m" not in program.command:
        return None  # A unit installed by hand, which runs the `forestay` command.
    version = installed_version(interpreter(executable))
    if version is None:
        return f"{executable}, which no longer has Forestay"
    if version != __version__:
        return f"version {version} from {executable}, but this is version {__version__}"
    return None


def _supervision_problems(service: Service) -> Iterator[Finding]:
    if service.pid() is None:
        yield from (warning("service", "It may be unable to start.", w) for w in service.warnings())
    if other := service.other_home():
        detail = f"It serves {other.state}, not {service.home.state}."
        yield warning("service", detail, f"To move it here: {_REINSTALL}")
    elif not service.available():
        detail = f"It is installed, but {service.manager} cannot be reached from this session."
        yield warning("service", detail, "Run `forestay doctor` from a login session.")
    elif not service.enabled():
        yield warning("service", "It is disabled, so nothing starts at login.", _REINSTALL)
    elif (running := lock_holder(service.home)) is None:
        yield failure("service", "It is installed, but stopped.", "Run `forestay service start`.")
    elif running != service.pid():
        detail = f"The daemon was not started by {service.manager}, which will not restart it."
        yield warning("service", detail, "Run `forestay service restart`.")
