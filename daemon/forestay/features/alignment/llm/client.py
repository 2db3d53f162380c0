"""Asks the model one question, and finds the JSON in its answer."""

import asyncio
import ipaddress
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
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
_LONGEST_LOAD_SECONDS = 300
_TOO_LONG = re.compile(rb"exceed_context_size_error|context_length_exceeded")
_REASONING = re.compile(r"(?is)<(think|thinking|reasoning|thought)>.*?(?:</\1>|\Z)")
_REASONING_END = re.compile(r"(?i)</(?:think|thinking|reasoning|thought)>")


class NoAnswerError(Exception):
    """The model gave no usable answer. The text completes "the model ...", and quotes no data."""


class Reply(NamedTuple):
    status: int
    body: bytes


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
    exchange = asyncio.create_task(_exchange(runtime, request, shape))
    try:
        if not (await asyncio.wait([exchange], timeout=seconds))[0]:
            limit = runtime.settings.llm_timeout
            raise NoAnswerError(f"did not answer within llm_timeout ({limit:g}s)")
    finally:
        if not exchange.done():
            runtime.shared(_LateRequest).adopt(exchange)
    status, body = exchange.result()
    if status != 200:
        raise NoAnswerError(_refusal(status, body))
    text, was_cut = _content(body)
    try:
        return read_answer(text, shape)
    except NoAnswerError:
        if was_cut:
            raise NoAnswerError(
                "ran out of tokens before its answer; turn thinking off, or raise its context size"
            ) from None
        raise


class _LateRequest:
    """Lets one request run on after its time, since Ollama stops loading a model at a hang-up."""

    def __init__(self, _: Runtime) -> None:
        self._waiting: asyncio.Task[None] | None = None

    def adopt(self, exchange: asyncio.Task[Reply]) -> None:
        if self._waiting and not self._waiting.done():
            exchange.cancel()
        else:
            self._waiting = asyncio.create_task(self._wait_for(exchange))

    async def aclose(self) -> None:
        if self._waiting:
            self._waiting.cancel()
            await asyncio.wait([self._waiting])

    @staticmethod
    async def _wait_for(exchange: asyncio.Task[Reply]) -> None:
        with suppress(NoAnswerError, TimeoutError):
            async with asyncio.timeout(_LONGEST_LOAD_SECONDS):
                await exchange


async def _exchange(runtime: Runtime, request: dict[str, Any], shape: type[BaseModel]) -> Reply:
    """Post the request with the options that small models need, less any that are refused."""
    schema = {"name": "answer", "schema": shape.model_json_schema()}
    strict = {"temperature": 0, "response_format": {"type": "json_schema", "json_schema": schema}}
    with runtime.shared(Launcher).in_use():
        # Ollama lets a model think by default, which can take all of the time.
        reply = await _post_when_up(runtime, request | strict | {"reasoning_effort": "none"})
        if _refuses_an_option(reply) and re.search(rb"(?i)reasoning|think", reply.body):
            reply = await _post_when_up(runtime, request | strict)
        if _refuses_an_option(reply):
            reply = await _post_when_up(runtime, request)
    return reply


def _refuses_an_option(reply: Reply) -> bool:
    return reply.status in (400, 422, 501) and not _TOO_LONG.search(reply.body)


def _refusal(status: int, body: bytes) -> str:
    if _TOO_LONG.search(body):
        return "has too small a context for the question; raise its context size to 4,096 tokens"
    if status == 503:
        return "is still loading, or is busy (HTTP 503); try again in a moment"
    setting = "llm_api_key" if status in (401, 403) else "llm_url and llm_model"
    return f"answered with HTTP {status}; check {setting}"


def read_answer(text: str, shape: type[Answer]) -> Answer:
    """Find the last JSON object of that shape, whatever reasoning or prose surrounds it."""
    # Some chat templates open the reasoning tag themselves, so only its end arrives.
    spoken = _REASONING_END.split(_REASONING.sub("", text))[-1]
    for candidate in reversed(list(_objects(spoken[-_MAX_ANSWER_LENGTH:]))):
        with suppress(ValidationError):
            return shape.model_validate(candidate)
    raise NoAnswerError("did not answer with the JSON that was asked for")


async def _post_when_up(runtime: Runtime, request: dict[str, Any]) -> Reply:
    """Post a request. With `llm_command`, start the server if need be and wait while it loads."""
    command = runtime.settings.llm_command
    async with await asyncio.to_thread(_http_client, runtime.settings) as http:
        while True:
            reply = await _post(http, request)
            if reply and not (command and reply.status == 503):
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


async def _post(http: "httpx2.AsyncClient", request: dict[str, Any]) -> Reply | None:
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
    return Reply(reply.status_code, bytes(body))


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


def _content(body: bytes) -> tuple[str, bool]:
    """Return the model's text, and whether it was cut for length."""
    try:
        choice = json.loads(body)["choices"][0]
        message, was_cut = choice["message"], choice.get("finish_reason") == "length"
        content = message.get("content") or ""
        text = content if isinstance(content, str) else "".join(p.get("text", "") for p in content)
        # Given a schema, some servers file the whole answer as reasoning. Unfinished, it is none.
        if not (text.strip() or was_cut):
            text = str(message.get("reasoning_content") or message.get("reasoning") or "")
        return text, was_cut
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
