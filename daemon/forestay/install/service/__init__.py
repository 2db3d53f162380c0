"""The daemon as a service of the user's login: systemd on Linux, launchd on macOS."""

from forestay.base import platform
from forestay.base.home import Home
from forestay.install.service.launchd import Launchd
from forestay.install.service.lifecycle import Service
from forestay.install.service.systemd import Systemd

__all__ = ["NO_SERVICE_MANAGER", "Service", "find_service", "platform_service"]

NO_SERVICE_MANAGER = (
    "There is no service manager here (no systemd user session and no launchd), so the daemon "
    "does not start at login. Whenever it is down, the next editor that connects starts it."
)


def platform_service(home: Home) -> Service:
    """This system's kind of service, whether or not its manager is running."""
    return Launchd(home) if platform.is_macos() else Systemd(home)


def find_service(home: Home) -> Service | None:
    service = platform_service(home)
    return service if service.available() else None
