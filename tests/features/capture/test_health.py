import os

import pytest

from forestay.agents.hooks import installation
from forestay.base.settings import DAY
from forestay.base.text import iso_time
from forestay.core.scope import Caller
from forestay.features.capture import worker
from tests.features.plan.samples import add_rule


async def problems(app):
    await worker.make_round(app.runtime)
    return [each["problem"] for each in (await app.call("capture_health"))["clients"]]


async def brief(app, repo):
    return (await app.call("get_brief", repo))["text"]


async def lose_python(app, repo):
    marker = installation.failure_marker(app.home, "claude")
    marker.touch()
    os.utime(marker, (app.clock.now(),) * 2)


async def change_format(app, repo):
    async with app.http() as http:
        assert (await http.post("/hook/claude", json={"event": "new"})).status_code == 400


async def call_without_hooks(app, repo):
    installation.write_launcher(app.home)
    await app.call("context_status", repo, caller=Caller("claude"))


@pytest.mark.parametrize("fault", [lose_python, change_format, call_without_hooks])
async def test_capture_that_is_broken_for_days_is_reported(app, editor, repo, clock, fault):
    await editor("claude", repo).prompt("Fix the total")
    last_good = iso_time(clock.now())
    clock.advance(3 * DAY)

    await fault(app, repo)

    (problem,) = await problems(app)
    assert last_good in problem
    assert problem in await brief(app, repo)

    mended = await editor("claude", repo).start()
    assert "works again" in mended
    assert last_good in mended
    assert await problems(app) == [None]
    assert "Capture from" not in await brief(app, repo)


async def test_doctor_gives_the_last_good_time(app, claude, repo, clock):
    await claude.prompt("Fix the total")
    last_good = iso_time(clock.now())
    clock.advance(3 * DAY)
    await lose_python(app, repo)
    await problems(app)

    done = await app.cli("doctor", check=False)

    assert done.returncode == 1
    assert last_good in done.stdout


async def test_neither_a_holiday_nor_one_odd_payload_is_a_fault(app, claude, repo, clock):
    await add_rule(app, repo, "Prices are in cents")
    await claude.start()
    await change_format(app, repo)
    assert await problems(app) == [None]
    await claude.prompt("Fix the total")

    clock.advance(20 * DAY)

    assert await problems(app) == [None]
    assert "Capture from" not in await claude.start("resume")
