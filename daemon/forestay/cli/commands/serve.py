import sys
import time
from contextlib import suppress
from pathlib import Path

import click

from forestay.base.errors import ForestayError
from forestay.base.home import Home
from forestay.base.settings import load_settings
from forestay.base.text import compact_json, iso_time
from forestay.server.listeners import open_listeners

# What a service manager should not restart. 78 is EX_CONFIG, which the systemd unit names.
_SERVICE_EXIT_CODES = {"already_running": 0} | dict.fromkeys(
    ("config", "newer_database", "damaged", "old_sqlite"), 78
)
_LARGEST_START_LOG = 2**20


@click.command("serve")
@click.option("--port", type=click.IntRange(0, 65535), help="On 127.0.0.1. 0 picks a free one.")
@click.option("--log-file", type=click.Path(path_type=Path), help="Log here, rotating by size.")
@click.option("--service", is_flag=True, help="Use the exit codes that the units expect.")
def command(port: int | None, log_file: Path | None, service: bool) -> None:
    """Run the daemon in the foreground."""
    if service:
        _empty_if_large(Home.find().start_log)
    try:
        _serve(port, log_file)
    except ForestayError as error:
        if log_file:
            _note_in_log(log_file, error)
        if not service or error.code not in _SERVICE_EXIT_CODES:
            raise
        click.echo(error.message, err=True)
        raise SystemExit(_SERVICE_EXIT_CODES[error.code]) from None


def _empty_if_large(start_log: Path) -> None:
    """Bound the file to which launchd appends our standard error, since launchd never does."""
    with suppress(OSError):
        if start_log.stat().st_size > _LARGEST_START_LOG:
            start_log.write_bytes(b"")


def _note_in_log(log_file: Path, error: ForestayError) -> None:
    """Log a refusal to start, since nobody sees standard error under launchd or on demand."""
    line = {"event": "not started", "level": "error", "timestamp": iso_time(time.time())}
    with suppress(OSError):
        log_file.touch(mode=0o600)
        with log_file.open("a", encoding="utf-8") as log:
            print(compact_json(line | error.as_json()), file=log)


def _serve(port: int | None, log_file: Path | None) -> None:
    home = Home.find()
    settings = load_settings(home)
    with open_listeners(home, settings.port if port is None else port) as listeners:
        # structlog loads rich wherever it is installed: 5 MiB, for tracebacks that we never print.
        sys.modules.setdefault("rich", None)  # type: ignore[arg-type]
        # Imported with the port already open: a client that comes early waits, and does not fail.
        from forestay.server.process import serve

        with suppress(KeyboardInterrupt):
            serve(home, settings, listeners, log_file)
