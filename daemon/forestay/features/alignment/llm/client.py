"""Asks the model one question, and finds the JSON in its answer."""

import asyncio
import ipaddress
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError

from forestay.base.redaction import redact
from forestay.base.settings import Settings
from forestay.base.text import well_formed
from forestay.core.runtime import Runtime
from forestay.features.alignment.llm.launcher import Launcher

if TYPE_CHECKING:
    import httpx2

Answer = TypeVar("Answer", bound=BaseModel)

_MAX_REPLY_BYTES = 1024 * 1024
_MAX_ANSWER_LENGTH = 64 * 1024
_MAX_CANDIDATES = 200
_POLL_SECONDS = 0.2
_REASONING = re.compile(r"(?is)<(think|thinking|reasoning|thought)>.*?(?:</\1>|\Z)")
_REASONING_END = re.compile(r"(?i)</(?:think|thinking|reasoning|thought)>")


class NoAnswerError(Exception):
    """The model gave no usable answer. The text completes "the model ...", and quotes no data."""


async def ask(
    runtime: Runtime, system: str, user: str, shape: type[Answer], seconds: float
) -> Answer:
    request = {
        "model": runtime.settings.llm_model or "default",
        "messages": [
            {"role": "system", "content": system},
            {"role": "user", "content": redact(well_formed(user))},
        ],
    }
    # Small models need the schema, and some servers refuse it or the temperature.
    schema = {"name": "answer", "schema": shape.model_json_schema()}
    strict = {"temperature": 0, "response_format": {"type": "json_schema", "json_schema": schema}}
    try:
        async with asyncio.timeout(seconds):
            with runtime.shared(Launcher).in_use():
                status, body = await _post_when_up(runtime, request | strict)
                if status in (400, 422, 501):
                    status, body = await _post_when_up(runtime, request)
    except TimeoutError:
        limit = runtime.settings.llm_timeout
        raise NoAnswerError(f"did not answer within llm_timeout ({limit:g}s)") from None
    if status != 200:
        setting = "llm_api_key" if status in (401, 403) else "llm_url and llm_model"
        raise NoAnswerError(f"answered with HTTP {status}; check {setting}")
    return read_answer(_content(body), shape)


def read_answer(text: str, shape: type[Answer]) -> Answer:
    """Find the last JSON object of that shape, whatever reasoning or prose surrounds it."""
    # Some chat templates open the reasoning tag themselves, so only its end arrives.
    spoken = _REASONING_END.split(_REASONING.sub("", text))[-1]
    for candidate in reversed(list(_objects(spoken[-_MAX_ANSWER_LENGTH:]))):
        with suppress(ValidationError):
            return shape.model_validate(candidate)
    raise NoAnswerError("did not answer with the JSON that was asked for")


async def _post_when_up(runtime: Runtime, request: dict[str, Any]) -> tuple[int, bytes]:
    """Post a request. With `llm_command`, start the server if need be and wait while it loads."""
    command = runtime.settings.llm_command
    async with await asyncio.to_thread(_http_client, runtime.settings) as http:
        while True:
            reply = await _post(http, request)
            if reply and not (command and reply[0] == 503):
                return reply
            if not command:
                raise NoAnswerError("could not be reached; start it, or check llm_url")
            if not reply and (status := await _launch(runtime, command)):
                raise NoAnswerError(f"did not start: llm_command exited with status {status}")
            await asyncio.sleep(_POLL_SECONDS)


async def _launch(runtime: Runtime, command: str) -> int | None:
    try:
        return await runtime.shared(Launcher).ensure_started(command)
    except (OSError, ValueError) as error:
        raise NoAnswerError(f"did not start ({type(error).__name__}); check llm_command") from None


async def _post(http: "httpx2.AsyncClient", request: dict[str, Any]) -> tuple[int, bytes] | None:
    """Post a request, and return None if nothing listens."""
    import httpx2

    body = bytearray()
    try:
        async with http.stream("POST", "chat/completions", json=request) as reply:
            async for chunk in reply.aiter_bytes():
                body += chunk
                if len(body) > _MAX_REPLY_BYTES:
                    raise NoAnswerError("sent more than 1 MiB")
    except httpx2.ConnectError:
        return None
    except httpx2.HTTPError as error:
        raise NoAnswerError(f"gave no complete reply ({type(error).__name__})") from None
    return reply.status_code, bytes(body)


def _http_client(settings: Settings) -> "httpx2.AsyncClient":
    """Make the HTTP client. Its import and certificates are too slow for the event loop."""
    import httpx2

    url = (settings.llm_url or "").rstrip("/").removesuffix("/chat/completions")
    key = settings.llm_api_key
    try:
        return httpx2.AsyncClient(
            base_url=url,
            headers={"authorization": f"Bearer {key}"} if key else {},
            timeout=None,
            trust_env=not _is_loopback(url),
        )
    except (httpx2.InvalidURL, ValueError, ImportError, OSError) as error:
        cause = type(error).__name__
        raise NoAnswerError(
            f"cannot be asked ({cause}); check llm_url, its key and any proxy"
        ) from None


def _is_loopback(url: str) -> bool:
    parts = urlsplit(url)
    _ = parts.port  # Raises ValueError when it is out of range.
    host = parts.hostname or ""
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        return address.is_loopback or address.is_unspecified
    return host == "localhost" or host.endswith(".localhost")


def _content(body: bytes) -> str:
    try:
        content = json.loads(body)["choices"][0]["message"]["content"] or ""
        return (
            content
            if isinstance(content, str)
            else "".join(each.get("text", "") for each in content)
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise NoAnswerError("did not reply with a chat completion; check llm_url") from None


def _objects(text: str) -> Iterator[object]:
    decoder = json.JSONDecoder(strict=False)
    at = 0
    for _ in range(_MAX_CANDIDATES):
        if (at := text.find("{", at)) < 0:
            return
        try:
            found, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError):
            at += 1
        else:
            yield found
