"""Logs that hold no token and no user text: events, codes and places in the code."""

import logging
import os
import sys
import traceback
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path

import structlog
from structlog.typing import EventDict

from forestay.base.errors import ForestayError

_LOG_FILE_BYTES = 2 * 2**20


class _PrivateLogFile(RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        descriptor = os.open(self.baseFilename, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        return open(descriptor, "a", encoding="utf-8")


def configure_logging(log_file: Path | None) -> None:
    handler: logging.Handler = logging.StreamHandler()
    renderer: structlog.typing.Processor = structlog.processors.JSONRenderer()
    if log_file:
        handler = _PrivateLogFile(log_file, maxBytes=_LOG_FILE_BYTES, backupCount=1)
    elif sys.stderr.isatty():
        renderer = structlog.dev.ConsoleRenderer()
    processors: list[structlog.typing.Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper("iso"),
        _without_foreign_text,
        _exception_as_places,
        structlog.stdlib.ProcessorFormatter.remove_processors_meta,
        renderer,
    ]
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processors=processors))
    # A handler that fails, as on a full disk, would print the record's arguments.
    logging.raiseExceptions = False
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("forestay").setLevel(logging.INFO)
    structlog.configure(
        processors=[structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=lambda *_: logging.getLogger("forestay"),
        wrapper_class=structlog.stdlib.BoundLogger,
    )


def _without_foreign_text(_: object, __: str, event: EventDict) -> EventDict:
    """Replace a library's message, which may quote a request, with its place in the code."""
    if not event["_from_structlog"]:
        record: logging.LogRecord = event["_record"]
        event.update(event="library message", at=f"{record.name} {record.filename}:{record.lineno}")
    return event


def _exception_as_places(_: object, __: str, event: EventDict) -> EventDict:
    """Log an exception's type and frames, and drop its message, which may quote the input."""
    given = event.pop("exc_info", None)
    error = given[1] if isinstance(given, tuple) else sys.exception() if given is True else given
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, BaseException):
        frames = traceback.extract_tb(error.__traceback__)
        event["error"] = error.code if isinstance(error, ForestayError) else type(error).__name__
        event["trace"] = [f"{Path(at.filename).name}:{at.lineno} {at.name}" for at in frames]
    return event
