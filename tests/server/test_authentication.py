import asyncio
import json

import pytest

from forestay.base.limits import REQUEST_BYTES
from forestay.base.token import rotate_token

DATA_ROUTES = [
    ("POST", "/mcp"),
    ("GET", "/sse"),
    ("POST", "/sse/messages"),
    ("GET", "/events"),
    ("POST", "/api/daemon_status"),
    ("POST", "/hook/claude"),
    ("GET", "/"),
]


async def statuses(http):
    return {(await http.request(*route)).status_code for route in DATA_ROUTES}


@pytest.mark.parametrize("credentials", [None, "Bearer wrong", "Bearer ", "Basic dXNlcg=="])
async def test_every_route_with_data_needs_the_token(app, credentials):
    async with app.http(signed=False) as http:
        if credentials:
            http.headers["authorization"] = credentials.strip()
        assert await statuses(http) == {401}


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "shop.example"},
        {"host": "127.0.0.1.shop.example"},
        {"origin": "https://shop.example"},
        {"origin": "http://localhost:1"},
        {"origin": "null"},
    ],
)
async def test_a_foreign_host_or_origin_is_refused_even_with_the_token(app, headers):
    async with app.http(headers) as http:
        assert await statuses(http) == {403}
        assert (await http.get("/health")).status_code == 403


async def test_our_own_origin_is_let_in(app):
    async with app.http({"origin": app.url}) as http:
        assert (await http.post("/api/daemon_status")).json()["port"] == app.port


async def test_a_rotated_token_holds_at_once(app):
    async with app.http() as old:
        assert (await old.post("/api/daemon_status")).status_code == 200
        rotate_token(app.home)
        assert (await old.post("/api/daemon_status")).status_code == 401
    async with app.http() as new:
        assert (await new.post("/api/daemon_status")).status_code == 200


async def test_a_request_past_the_limit_is_refused_with_or_without_a_length(app):
    async def chunks():
        for _ in range(5):
            yield b" " * (REQUEST_BYTES // 4)

    async with app.http() as http:
        for content in (b" " * (REQUEST_BYTES + 1), chunks()):
            reply = await http.post("/api/daemon_status", content=content)
            assert (reply.status_code, reply.json()["code"]) == (413, "too_large")


async def test_only_real_nesting_counts_toward_the_depth_limit(app):
    def nested(depth):
        return '{"x":' + "[" * (depth - 1) + "]" * (depth - 1) + "}"

    async with app.http() as http:
        for body, status in [
            (nested(64), 200),
            (nested(65), 400),
            (json.dumps({"x": '\\"' + "[{" * 200, "y": "\\"}), 200),
        ]:
            assert (await http.post("/api/daemon_status", content=body)).status_code == status


async def test_a_client_that_hangs_up_mid_request_harms_nobody(app):
    _, writer = await asyncio.open_unix_connection(app.home.socket)
    writer.write(
        b"POST /api/daemon_status HTTP/1.1\r\nhost: localhost\r\ncontent-length: 9\r\n\r\n{"
    )
    writer.close()
    await writer.wait_closed()
    async with app.http() as http:
        assert (await http.get("/health")).json()["status"] == "ok"
