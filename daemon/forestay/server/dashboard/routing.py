"""The dashboard's routes."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path

from sse_starlette import EventSourceResponse
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Match, Route
from starlette.types import Scope

from forestay.base.errors import ForestayError
from forestay.core.runtime import Runtime
from forestay.server.dashboard import file_events, sign_in
from forestay.server.dashboard.page_request import PageRequest
from forestay.server.dashboard.pages import audit, context, overview, plan, session
from forestay.server.dashboard.rendering import Values, render
from forestay.server.invoke import failures_explained
from forestay.server.requests import error_response

Gather = Callable[[PageRequest], Awaitable[Values]]

_PAGES: dict[str, tuple[str, Gather]] = {
    "/": ("overview.html", overview.gather),
    "/projects/{checkout}": ("plan.html", plan.gather),
    "/projects/{checkout}/context": ("context.html", context.gather_sessions),
    "/projects/{checkout}/sessions/{session:path}": ("session.html", session.gather),
    "/projects/{checkout}/messages/{message:path}": ("message.html", context.gather_message),
    "/projects/{checkout}/audit": ("audit.html", audit.gather),
}
_PING_SECONDS = 1
_STATIC = Path(__file__).with_name("static")
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


class _BrowserRoute(Route):
    """A route that matches only a browser's navigation, so other clients keep their 404 or 405."""

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        if _is_navigation(Request(scope)) and not scope["path"].endswith("/"):
            return super().matches(scope)
        return Match.NONE, {}


def routes(runtime: Runtime) -> list[BaseRoute]:
    def endpoint(template: str, gather: Gather) -> Callable[[Request], Awaitable[Response]]:
        async def show(request: Request) -> Response:
            page = PageRequest(runtime, request)
            try:
                with failures_explained("dashboard"):
                    values = await gather(page) | page.frame()
                    return await asyncio.to_thread(render, template, values)
            except ForestayError as error:
                return _problem(error.message, error_response(error).status_code)

        return show

    async def new_link(request: Request) -> Response:
        # Otherwise a cookie could renew itself for ever.
        if "authorization" not in request.headers and await sign_in.signed_in(runtime, request):
            return error_response(ForestayError("forbidden", "Run `forestay open` for a link."))
        code = runtime.shared(sign_in.Codes).issue()
        return JSONResponse({"url": f"http://127.0.0.1:{runtime.port}/login?code={code}"})

    async def log_in(request: Request) -> Response:
        code = request.query_params.get("code", "")
        # A link preview asks with HEAD, and must not use the code up.
        if request.method != "GET" or not runtime.shared(sign_in.Codes).redeem(code):
            known = await sign_in.signed_in(runtime, request)
            return render("signed_out.html", {"spent_link": bool(code), "signed_in": known}, 401)
        response: Response = RedirectResponse("/", 303, {"cache-control": "no-store"})
        if request.headers.get("sec-fetch-site") == "cross-site":
            # Clicked in a web terminal, say. A redirect would be foreign too, and get no cookie.
            response = render("signing_in.html", {})
        sign_in.set_cookie(runtime, response)
        return response

    async def log_out(request: Request) -> Response:
        response = RedirectResponse("/", 303)
        try:
            sign_in.sign_out(runtime, request, response)
        except OSError as error:
            return _problem(
                f"The sign-out could not be stored ({error.strerror}), so it lasts only until the "
                "daemon restarts. Run `forestay token --rotate` to make it last.",
                503,
            )
        return response

    async def follow_files(_: Request) -> Response:
        # A stream ends at its first message after a sign-out, and that tells an idle page.
        return EventSourceResponse(file_events.stream(runtime), ping=_PING_SECONDS)

    async def lost(_: Request) -> Response:
        return _problem("There is no page at this address.", 404)

    return [
        *(Route(path, endpoint(*shown)) for path, shown in _PAGES.items()),
        *(_static_route(file) for file in _STATIC.iterdir() if file.suffix in _MEDIA_TYPES),
        Route("/login", log_in),
        Route("/login/link", new_link, methods=["POST"]),
        Route("/logout", log_out, methods=["POST"]),
        Route("/events/files", follow_files),
        _BrowserRoute("/{anything:path}", lost),
    ]


def is_public(path: str) -> bool:
    """Whether the path is served signed out."""
    return path == "/login" or path.startswith("/static/")


def is_page(request: Request) -> bool:
    """Whether a refusal should be `signed_out` and not JSON."""
    path: str = request.scope["path"]
    return path in ("/", "/logout") or path.startswith("/projects/") or _is_navigation(request)


def signed_out(request: Request) -> Response:
    response = render("signed_out.html", {"spent_link": False, "signed_in": False}, 401)
    response.headers["www-authenticate"] = "Bearer"
    return response


def _is_navigation(request: Request) -> bool:
    return request.method == "GET" and "text/html" in request.headers.get("accept", "")


def _problem(message: str, status: int) -> Response:
    return render("problem.html", {"problem": message}, status)


def _static_route(file: Path) -> Route:
    async def send(_: Request) -> Response:
        headers = {"cache-control": "no-cache", "x-content-type-options": "nosniff"}
        return FileResponse(file, headers=headers, media_type=_MEDIA_TYPES[file.suffix])

    return Route(f"/static/{file.name}", send)
