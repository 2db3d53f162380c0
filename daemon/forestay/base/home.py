"""Where Forestay keeps its files."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from forestay.base import platform


class Home(NamedTuple):
    state: Path
    config: Path

    @classmethod
    def find(cls, environ: Mapping[str, str] = os.environ) -> "Home":
        if chosen := environ.get("FORESTAY_HOME"):
            folder = Path(chosen).expanduser().absolute()
            return cls(folder, folder)
        user = Path(environ.get("HOME") or Path.home())
        if platform.is_macos():
            folder = user / "Library/Application Support/forestay"
            return cls(folder, folder)

        def xdg(variable: str, default: str) -> Path:
            # The XDG specification says to ignore a relative path.
            base = environ.get(variable, "")
            return (Path(base) if os.path.isabs(base) else user / default) / "forestay"

        return cls(xdg("XDG_STATE_HOME", ".local/state"), xdg("XDG_CONFIG_HOME", ".config"))

    def create(self) -> None:
        for folder in (self.state, self.config):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Whoever reaches the socket needs no token, so a folder made by hand is closed too.
        if self.state.stat().st_mode & 0o077:
            self.state.chmod(0o700)
        # A home folder can be a repository of dotfiles, where `git add -A` would take the token.
        if not (ignored := self.state / ".gitignore").exists():
            ignored.touch(mode=0o600)
            ignored.write_text("*\n")

    def environ(self) -> dict[str, str]:
        """Variables under which another process finds this same home."""
        if self.state == self.config:
            return {"FORESTAY_HOME": str(self.state)}
        return {
            "XDG_STATE_HOME": str(self.state.parent),
            "XDG_CONFIG_HOME": str(self.config.parent),
        }

    @property
    def config_file(self) -> Path:
        return self.config / "config.toml"

    @property
    def rules_file(self) -> Path:
        """The user's own rules, which hold in every project."""
        return self.config / "rules.toml"

    @property
    def database(self) -> Path:
        return self.state / "forestay.db"

    @property
    def backups(self) -> Path:
        return self.state / "backups"

    @property
    def token_file(self) -> Path:
        return self.state / "token"

    @property
    def socket(self) -> Path:
        return self.state / "daemon.sock"

    @property
    def lock_file(self) -> Path:
        return self.state / "daemon.lock"

    @property
    def log_file(self) -> Path:
        return self.state / "daemon.log"

    @property
    def start_log(self) -> Path:
        """The standard error of a daemon that was started on demand or by launchd."""
        return self.state / "start.log"
