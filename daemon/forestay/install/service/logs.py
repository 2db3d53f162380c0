"""Reads the log that the daemon keeps, and rotates, when it has no terminal."""

import json
from contextlib import suppress

from forestay.base.home import Home


def last_lines(home: Home, count: int) -> list[str]:
    lines: list[str] = []
    for file in (home.log_file.with_name(f"{home.log_file.name}.1"), home.log_file):
        with suppress(FileNotFoundError):
            lines += file.read_text("utf-8", errors="replace").splitlines()
    return lines[-count:] if count else []


def last_start_errors(home: Home) -> str:
    """Give the end of the daemon's standard error, unless its own log has been written since."""
    with suppress(OSError):
        logged_at = home.log_file.stat().st_mtime if home.log_file.exists() else 0
        if home.start_log.stat().st_mtime > logged_at:
            return "\n".join(home.start_log.read_text("utf-8", "replace").splitlines()[-20:])
    return ""


def last_refusal(home: Home) -> str | None:
    """Why the daemon did not start, if that is the last thing that happened."""
    try:
        (line,) = last_lines(home, 1)
        entry = json.loads(line)
        refused = entry["event"] == "not started" and entry["code"] != "already_running"
        return str(entry["error"]) if refused else None
    except (OSError, ValueError, KeyError, TypeError):
        return None
