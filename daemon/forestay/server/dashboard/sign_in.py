"""One-time codes, and the cookie that they are exchanged for.

Browsers send a host's cookies to all of its ports, so the cookie must not be the bearer token.
It is signed with the token instead: it outlasts a restart, and `token --rotate` ends it.
"""

import hmac
import secrets

from starlette.requests import Request
from starlette.responses import Response

from forestay.base.settings import DAY, MINUTE
from forestay.base.token import ensure_token
from forestay.core.runtime import Runtime

CODE_SECONDS = 10 * MINUTE
COOKIE_SECONDS = 30 * DAY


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


def set_cookie(runtime: Runtime, response: Response) -> None:
    grant = f"{int(runtime.clock.now() + COOKIE_SECONDS)}-{secrets.token_hex(8)}"
    response.set_cookie(
        _cookie_name(runtime),
        f"{grant}.{_signature(runtime, grant)}",
        max_age=int(COOKIE_SECONDS),
        httponly=True,
        samesite="strict",
    )


def clear_cookie(runtime: Runtime, response: Response) -> None:
    response.delete_cookie(_cookie_name(runtime), httponly=True, samesite="strict")


async def signed_in(runtime: Runtime, request: Request) -> bool:
    grant, _, signature = request.cookies.get(_cookie_name(runtime), "").partition(".")
    if not (grant and signature.isascii()):
        return False
    genuine = hmac.compare_digest(signature, _signature(runtime, grant))
    return genuine and int(grant.partition("-")[0]) > runtime.clock.now()


def _cookie_name(runtime: Runtime) -> str:
    """Name the cookie after the port, so that two daemons do not sign each other out."""
    return f"forestay-{runtime.port}"


def _signature(runtime: Runtime, grant: str) -> str:
    key = ensure_token(runtime.home).encode()
    return hmac.new(key, f"dashboard:{grant}".encode(errors="replace"), "sha256").hexdigest()
