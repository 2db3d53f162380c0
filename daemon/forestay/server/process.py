"""The daemon as a process: its start, its signals and its end."""

import asyncio
import gc
import importlib
import os
import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import structlog
import uvloop

from forestay import __version__
from forestay.base.home import Home
from forestay.base.platform import raise_open_file_limit, share_one_heap
from forestay.base.settings import Settings
from forestay.core.clock import Clock
from forestay.core.schema import prepare_database
from forestay.server.listeners import Listeners
from forestay.server.logs import configure_logging

log = structlog.get_logger()

_LONGEST_SHUTDOWN_SECONDS = 1.8


def serve(home: Home, settings: Settings, listeners: Listeners, log_file: Path | None) -> None:
    clock = Clock()
    raise_open_file_limit()
    # A call hands the interpreter over a dozen times. Beside a long prune, each would wait 5 ms.
    sys.setswitchinterval(0.0005)
    # Imports make little garbage, and collecting it takes a tenth of the start.
    gc.disable()
    share_one_heap()
    configure_logging(log_file)
    with ThreadPoolExecutor() as pool:
        # SQLite checks the file on one core while Python loads the SDK on another.
        prepared = pool.submit(prepare_database, home, clock.now(), settings.backups_kept)
        importlib.import_module("forestay.server.daemon")
        prepared.result()
    uvloop.run(_until_signalled(home, settings, listeners, clock))


async def _until_signalled(
    home: Home, settings: Settings, listeners: Listeners, clock: Clock
) -> None:
    from forestay.server.daemon import running

    signalled = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, signalled.set)
    async with running(home, settings, clock, listeners):
        # What is loaded by now lives for good, so collections need not walk it again and again.
        gc.freeze()
        # A prune builds some 100,000 tuples, which the default of 700 would walk many times.
        gc.set_threshold(20_000)
        gc.enable()
        log.info("listening", url=f"http://127.0.0.1:{listeners.port}/mcp", version=__version__)
        _tell_systemd(b"READY=1")
        await signalled.wait()
        log.info("stopping")
        # Work still running by then was never acknowledged, and SQLite rolls it back.
        deadline = threading.Timer(_LONGEST_SHUTDOWN_SECONDS, os._exit, [0])
        deadline.daemon = True
        deadline.start()


def _tell_systemd(state: bytes) -> None:
    # Removed, so that a model server that we start does not speak for the unit.
    if address := os.environ.pop("NOTIFY_SOCKET", None):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            try:
                channel.sendto(state, "\0" + address[1:] if address[0] == "@" else address)
            except OSError:
                log.exception("systemd was not notified")
