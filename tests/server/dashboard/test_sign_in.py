import asyncio

import pytest

from forestay.base.token import rotate_token
from forestay.server.dashboard.sign_in import CODE_SECONDS, COOKIE_SECONDS
from tests.features.plan.samples import decide, make_plan
from tests.harness.waiting import DEADLINE
from tests.server.dashboard.browser import sign_in_link


async def test_the_printed_link_works_once_and_its_cookie_is_not_the_token(app):
    link = (await app.cli("open", "--print")).stdout.strip()
    assert link.startswith(f"{app.url}/login?code=")
    async with app.http(signed=False) as first, app.http(signed=False) as second:
        await first.head(link)
        cookie = (await first.get(link)).headers["set-cookie"]
        assert "HttpOnly" in cookie and "SameSite=strict" in cookie and app.token not in cookie
        assert (await first.get("/")).status_code == 200

        assert (await second.get(link)).status_code == 401
        as_bearer = {"authorization": f"Bearer {cookie.split(';')[0].partition('=')[2]}"}
        assert (await second.get("/", headers=as_bearer)).status_code == 401


async def test_open_hands_the_link_to_the_browser(app, tmp_path):
    fake = tmp_path / "browser"
    fake.write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    fake.chmod(0o755)
    done = await app.cli("open", env={"BROWSER": str(fake)})
    assert "code=" not in done.stdout
    async with app.http(signed=False) as http:
        assert (await http.get((tmp_path / "opened").read_text().strip())).status_code == 303


async def test_signed_out_a_page_shows_only_how_to_sign_in(app, repo):
    await make_plan(app, repo)
    name = f"forestay-{app.port}"
    async with app.http(signed=False) as http:
        for cookie in (b"", b"9999999999-0.00", b"x.y", b".", "é.é".encode(), app.token.encode()):
            for path in ("/", "/projects/1", "/projects/99/audit", "/login", "/login?code=guess"):
                reply = await http.get(path, headers={"cookie": f"{name}=".encode() + cookie})
                assert (reply.status_code, "forestay open" in reply.text) == (401, True)
                assert "Tides" not in reply.text and repo.name not in reply.text
        assert (await http.post("/login/link")).status_code == 401


async def test_a_link_and_a_cookie_both_expire(app, http):
    link = await sign_in_link(app)
    app.clock.advance(CODE_SECONDS + 1)
    assert (await http.get(link)).status_code == 401
    assert (await http.get("/")).status_code == 200
    assert (await http.post("/login/link", headers={"origin": app.url})).status_code == 403

    app.clock.advance(COOKIE_SECONDS)
    assert (await http.get("/")).status_code == 401


async def test_a_cookie_outlasts_a_restart_but_not_a_new_token(app, http):
    await app.restart()
    assert (await http.get("/")).status_code == 200
    rotate_token(app.home)
    assert (await http.get("/")).status_code == 401


async def test_a_write_with_the_cookie_needs_our_origin(app, http, repo):
    note = {"project": str(repo), "tag": "t", "content": "Hello"}
    for origin in (None, "null", "http://example.invalid", f"http://127.0.0.1:{app.port + 1}"):
        headers = {"origin": origin} if origin else {}
        reply = await http.post("/api/append_scratchpad", json=note, headers=headers)
        assert reply.status_code == 403
    await http.post("/api/append_scratchpad", json=note, headers={"origin": app.url})
    assert len((await app.call("read_scratchpad", repo))["entries"]) == 1


async def test_signing_out_revokes_every_copy_of_that_cookie_and_no_other(app, http):
    copy = {"cookie": "; ".join(f"{name}={value}" for name, value in http.cookies.items())}
    async with app.http(signed=False) as other, app.http(copy, signed=False) as copied:
        await other.get(await sign_in_link(app))
        assert (await copied.get("/")).status_code == 200
        await http.post("/logout", headers={"origin": app.url})
        assert (await copied.get("/")).status_code == 401
        await app.restart()
        assert (await copied.get("/")).status_code == 401
        assert (await other.get("/")).status_code == 200


@pytest.mark.parametrize("ending", ["sign-out", "expiry", "new token", "new token, as bearer"])
async def test_an_open_stream_tells_nothing_once_its_access_has_ended(app, http, repo, ending):
    headers = {"authorization": f"Bearer {app.token}"} if "bearer" in ending else {}
    async with http.stream("GET", "/events", headers=headers) as stream, asyncio.timeout(DEADLINE):
        lines = (line async for line in stream.aiter_lines() if line)
        assert await anext(lines) == ": listening"
        if ending == "sign-out":
            await http.post("/logout", headers={"origin": app.url})
        elif ending == "expiry":
            app.clock.advance(COOKIE_SECONDS)
        else:
            rotate_token(app.home)
        await decide(app, repo, "Units?", "Metres")
        assert await anext(lines, "ended") == "ended"
