"""Settings: a flag beats the environment, which beats config.toml."""

import os
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from forestay.base.errors import ForestayError
from forestay.base.files import read_text
from forestay.base.home import Home
from forestay.base.platform import real_path

MINUTE, HOUR, DAY = 60, 3600, 86400
_SECONDS = {"ms": 0.001, "s": 1, "m": MINUTE, "h": HOUR, "d": DAY}
_BYTES = {"kb": 2**10, "mb": 2**20, "gb": 2**30}


class Settings(NamedTuple):
    """Durations are in seconds, sizes in bytes. docs/settings.md explains each."""

    port: int = 9889
    stale_after: float = 24 * HOUR
    retention: float = 30 * DAY
    purge_every: float = 24 * HOUR
    noise_percent: int = 40
    live_prune: bool = True
    brief_tokens: int = 2000
    context_file: bool = True
    exclude: tuple[Path, ...] = ()
    claim_timeout: float = 30 * MINUTE
    remind_after: int = 40
    message_retention: float = 90 * DAY
    message_cap: int = 2**30
    backups_kept: int = 3
    semantic_search: bool = False
    semantic_model: str = "Xenova/all-MiniLM-L6-v2"
    llm_url: str | None = None
    llm_model: str | None = None
    llm_api_key: str | None = None
    llm_command: str | None = None
    llm_timeout: float = 20
    llm_idle: float = 10 * MINUTE


def load_settings(home: Home, environ: Mapping[str, str] = os.environ) -> Settings:
    given = {key: (value, str(home.config_file)) for key, value in _read_file(home).items()}
    for key in Settings._fields:
        variable = f"FORESTAY_{key.upper()}"
        if environ.get(variable):
            given[key] = (environ[variable], variable)
    return Settings(**{key: _parse(key, *found) for key, found in given.items()})


def _read_file(home: Home) -> dict[str, Any]:
    path = home.config_file
    try:
        return tomllib.loads(re.sub(r"\r+\n?", "\n", read_text(path)))
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise ForestayError("config", f"Cannot read {path}: {error.strerror}.") from None
    except ForestayError as error:
        raise ForestayError("config", error.message) from None
    except tomllib.TOMLDecodeError as error:
        raise ForestayError("config", f"{path} is not valid TOML: {error}. Mend it.") from None


def _parse(key: str, value: object, source: str) -> Any:
    if key not in _PARSERS:
        known = ", ".join(Settings._fields)
        raise ForestayError("config", f"{source}: there is no setting `{key}`. Use: {known}.")
    try:
        return _PARSERS[key](value)
    except ValueError as expected:
        shown = "" if key.startswith("llm_api") else f", not {value!r}"
        raise ForestayError("config", f"{source}: `{key}` must be {expected}{shown}.") from None


def _with_unit(value: object, units: Mapping[str, float], expected: str) -> float:
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([a-z]+)", str(value).strip().lower())
    if not found or found[2] not in units:
        raise ValueError(expected)
    return float(found[1]) * units[found[2]]


def parse_duration(value: object) -> float:
    return _with_unit(value, _SECONDS, 'a duration such as "2s", "15m", "24h" or "30d"')


def _interval(value: object) -> float:
    if seconds := parse_duration(value):
        return seconds
    raise ValueError("longer than zero")


def _size(value: object) -> int:
    return int(_with_unit(value, _BYTES, 'a size such as "200MB" or "2GB"'))


def _whole(low: int, high: int) -> Callable[[object], int]:
    def parse(value: object) -> int:
        digits = str(value).strip()
        if not re.fullmatch(r"[0-9]{1,9}", digits) or not low <= int(digits) <= high:
            raise ValueError(f"a whole number from {low} to {high}")
        return int(digits)

    return parse


def _switch(value: object) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "1", "yes", "on", "false", "0", "no", "off"):
        raise ValueError("true or false")
    return word in ("true", "1", "yes", "on")


def _text(value: object) -> str | None:
    if not isinstance(value, str):
        raise ValueError("text in quotes")
    return value.strip() or None


def _url(value: object) -> str | None:
    url = _text(value)
    if url and not re.match(r"https?://[^/\s]", url):
        raise ValueError('a URL such as "http://127.0.0.1:8080/v1"')
    return url


def _model(value: object) -> str:
    name = os.path.expanduser(_text(value) or "")
    if not (os.path.isabs(name) or re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name)):
        raise ValueError('a Hugging Face name such as "owner/model", or a folder from / or ~')
    return name


def _folders(value: object) -> tuple[Path, ...]:
    names = value.split(os.pathsep) if isinstance(value, str) else value
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise ValueError("a list of folders")
    folders = [os.path.expanduser(name) for name in names if name]
    if not all(map(os.path.isabs, folders)):
        raise ValueError("a list of folders that each start with / or ~")
    return tuple(Path(real_path(folder)) for folder in folders)


_PARSERS: dict[str, Callable[[object], object]] = {
    "port": _whole(0, 65535),
    "stale_after": _interval,
    "retention": parse_duration,
    "purge_every": _interval,
    "noise_percent": _whole(0, 100),
    "live_prune": _switch,
    "brief_tokens": _whole(100, 100_000),
    "context_file": _switch,
    "exclude": _folders,
    "claim_timeout": _interval,
    "remind_after": _whole(0, 100_000),
    "message_retention": _interval,
    "message_cap": _size,
    "backups_kept": _whole(1, 100),
    "semantic_search": _switch,
    "semantic_model": _model,
    "llm_url": _url,
    "llm_model": _text,
    "llm_api_key": _text,
    "llm_command": _text,
    "llm_timeout": _interval,
    "llm_idle": _interval,
}
