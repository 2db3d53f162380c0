"""One-time codes, and the cookie that they are exchanged for.

Browsers send a host's cookies to all of its ports, so the cookie must not be the bearer token.
It is signed with the token instead: it outlasts a restart, and `token --rotate` ends it.
"""

import hmac
import re
import secrets
from contextlib import suppress

from starlette.requests import Request
from starlette.responses import Response

from forestay.base.files import write_atomically
from forestay.base.settings import DAY, MINUTE
from forestay.base.token import ensure_token
from forestay.core.runtime import Runtime

CODE_SECONDS = 10 * MINUTE
COOKIE_SECONDS = 30 * DAY

_GRANT = re.compile(r"\d+-[0-9a-f]+")


class Codes:
    """The one-time codes that have been issued and not used. They are kept in memory only."""

    def __init__(self, runtime: Runtime) -> None:
        self._clock = runtime.clock
        self._expiries: dict[str, float] = {}

    def issue(self) -> str:
        now, code = self._clock.now(), secrets.token_urlsafe(24)
        self._expiries = {old: at for old, at in self._expiries.items() if at > now}
        self._expiries[code] = now + CODE_SECONDS
        return code

    def redeem(self, code: str) -> bool:
        return self._expiries.pop(code, 0) > self._clock.now()


class Revocations:
    """The grants of the cookies that were signed out, each kept until it would have expired.

    They are in a file and not in the database, so that signing in works while that is damaged.
    """

    def __init__(self, runtime: Runtime) -> None:
        self._clock = runtime.clock
        self._file = runtime.home.state / "signed-out"
        self._grants: set[str] = set()
        with suppress(FileNotFoundError):
            self._grants = set(_GRANT.findall(self._file.read_text(errors="replace")))

    def __contains__(self, grant: str) -> bool:
        return grant in self._grants

    def add(self, grant: str) -> None:
        now = self._clock.now()
        self._grants = {each for each in (*self._grants, grant) if _expiry(each) > now}
        write_atomically(self._file, "".join(f"{each}\n" for each in self._grants).encode())


def set_cookie(runtime: Runtime, response: Response) -> None:
    grant = f"{int(runtime.clock.now() + COOKIE_SECONDS)}-{secrets.token_hex(8)}"
    response.set_cookie(
        _cookie_name(runtime),
        f"{grant}.{_signature(runtime, grant)}",
        max_age=int(COOKIE_SECONDS),
        httponly=True,
        samesite="strict",
    )


def sign_out(runtime: Runtime, request: Request, response: Response) -> None:
    """Remove the cookie from the browser, and refuse every copy of it from now on."""
    response.delete_cookie(_cookie_name(runtime), httponly=True, samesite="strict")
    if grant := _valid_grant(runtime, request):
        runtime.shared(Revocations).add(grant)


async def signed_in(runtime: Runtime, request: Request) -> bool:
    return _valid_grant(runtime, request) is not None


def _valid_grant(runtime: Runtime, request: Request) -> str | None:
    grant, _, signature = request.cookies.get(_cookie_name(runtime), "").partition(".")
    if not (grant and signature.isascii()):
        return None
    if not hmac.compare_digest(signature, _signature(runtime, grant)):
        return None
    ended = _expiry(grant) <= runtime.clock.now() or grant in runtime.shared(Revocations)
    return None if ended else grant


def _expiry(grant: str) -> int:
    return int(grant.partition("-")[0])


def _cookie_name(runtime: Runtime) -> str:
    """Name the cookie after the port, so that two daemons do not sign each other out."""
    return f"forestay-{runtime.port}"


def _signature(runtime: Runtime, grant: str) -> str:
    key = ensure_token(runtime.home).encode()
    return hmac.new(key, f"dashboard:{grant}".encode(errors="replace"), "sha256").hexdigest()
