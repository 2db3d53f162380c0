"""Makes the README's picture from invented data: `python -m tests.server.dashboard.showcase`."""

import asyncio
import os
import tempfile
from pathlib import Path

from forestay.base.home import Home
from forestay.core.scope import Caller
from tests.harness.clock import FakeClock
from tests.harness.daemons import App
from tests.harness.editors import Editor
from tests.harness.git import init_repository
from tests.server.dashboard.browser import chromium, sign_in_link

PICTURE = Path(__file__).parents[3] / "docs/dashboard.png"


def milestone(description, criterion):
    return {"description": description, "acceptanceCriteria": [criterion]}


PLAN = {
    "name": "Tides",
    "vision": "An offline command that prints a week of tide tables for any harbour.",
    "successCriteria": ["Heights within 10 cm of the published tables", "Runs with no network"],
    "constraints": [
        {
            "type": "scope",
            "description": "No web UI in the first version",
            "rationale": "It is used at a chart table, from a terminal",
            "forbids": {"paths": ["web/**"], "packages": ["flask", "react"]},
        }
    ],
    "phases": [
        {
            "name": "Prediction",
            "objective": "Turn harmonic constants into water heights",
            "deliverables": [],
            "milestones": [
                milestone("Parse harmonic constants", "Reads all 37 constituents"),
                milestone("Predict water heights", "Matches 12 sample days"),
                milestone("Find high and low water", "Handles a double high water"),
            ],
        },
        {
            "name": "Tables",
            "objective": "Print what a skipper needs",
            "deliverables": [],
            "milestones": [
                milestone("Print a weekly table", "Fits 80 columns"),
                milestone("Mark springs and neaps", "Agrees with the moon's phase"),
            ],
        },
    ],
}
RULES = [
    {
        "description": "Never edit the published sample tables",
        "rationale": "The tests are measured against them",
        "severity": "error",
        "forbids": {"paths": ["samples/**"]},
    },
    {
        "description": "Keep times in UTC until they are printed",
        "rationale": "Daylight saving has shifted a table once already",
        "severity": "warn",
    },
    {
        "description": "Run the tests before you commit",
        "rationale": "",
        "severity": "ask",
        "requires": {"before": "^git commit", "passed": "^make test"},
    },
]


async def fill(app, repo):
    made = await app.call("initialize_master_plan", repo, **PLAN)
    parse, predict, turn, table, _ = (each["id"] for each in made["milestones"])
    await app.call(
        "amend_plan", repo, id=table, dependsOn=[predict], reason="It prints the heights"
    )
    for rule in RULES:
        await app.call("add_rule", repo, **rule)
    await app.call("update_progress", repo, milestoneId=parse, status="completed")
    await app.call(
        "update_progress",
        repo,
        milestoneId=turn,
        status="in_progress",
        blockers=["No sample data yet for such a harbour"],
        caller=Caller("codex"),
    )
    await app.call(
        "update_progress", repo, milestoneId=predict, status="in_progress", caller=Caller("claude")
    )
    await Editor(app, "claude", repo).before("Bash", {"command": "rm samples/dover.csv"})
    app.clock.advance(6 * 60)
    await Editor(app, "claude", repo).prompt("Get the predicted heights to match the sample days")


async def main(folder):
    os.environ.update(HOME=str(folder / "user"), FORESTAY_HOME=str(folder / "state"))
    app = App(Home.find(), FakeClock())
    await app.start()
    try:
        await fill(app, init_repository(folder / "tides"))
        async with chromium() as browser:
            page = await browser.new_page(
                viewport={"width": 1280, "height": 1060}, device_scale_factor=1.5, bypass_csp=True
            )
            await page.goto(await sign_in_link(app))
            await page.get_by_role("link", name="tides").click()
            await page.get_by_text("Live", exact=True).wait_for()
            # The temporary folder's name would only distract.
            await page.screenshot(path=PICTURE, style=".path { display: none }")
    finally:
        await app.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(Path(temporary).resolve()))
