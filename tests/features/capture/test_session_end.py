import asyncio
import json
import subprocess
import sys

import pytest

from forestay.agents.hooks.installation import hook_command, write_launcher
from forestay.features.capture import worker
from forestay.features.capture.store import sessions
from tests.features.plan.samples import add_rule
from tests.harness.editors import Payloads, files_holding
from tests.harness.git import git
from tests.harness.waiting import eventually

REQUEST = "Make the refund of a gift card round down"


async def work(agent):
    await agent.prompt(REQUEST)
    await agent.after("Write", {"file_path": str(agent.folder / "refund.py"), "content": "x"})
    await agent.failed("pytest tests/test_refund.py", "1 failed")


async def handoff(app, repo):
    return (await app.call("get_current_focus", repo)).get("handoff")


async def write_handoff(app, repo):
    await app.call("create_handoff", repo, summary="In my words", brokenFeatures=[], nextSteps=[])


async def test_a_session_that_ends_without_a_handoff_gets_one(app, editor, claude, repo):
    await work(claude)
    await claude.stop()
    assert not await handoff(app, repo)

    await claude.end()

    left = await handoff(app, repo)
    assert (left["kind"], left["branch"]) == ("automatic", "main")
    assert git(repo, "rev-parse", "HEAD").startswith(left["commit"])
    told = await editor("codex", repo).start()
    for part in (REQUEST, "refund.py", "pytest tests/test_refund.py"):
        assert part in left["summary"]
        assert part in told


async def test_a_session_that_did_nothing_leaves_none(app, claude, repo):
    await claude.start()
    await claude.end()
    assert not await handoff(app, repo)


async def test_a_written_handoff_is_enough(app, editor, claude, repo):
    await work(claude)
    await write_handoff(app, repo)
    await claude.end()
    assert "automatic" not in (await editor("codex", repo).start()).lower()


async def test_an_automatic_handoff_never_hides_a_written_one(app, editor, claude, repo, clock):
    await write_handoff(app, repo)
    clock.advance(60)
    await work(claude)
    await claude.end()

    assert (await handoff(app, repo))["summary"] == "In my words"
    told = await editor("codex", repo).start()
    assert "In my words" in told
    assert "Automatic handoff" in told


async def test_a_silent_session_is_closed_with_its_subagents(app, claude, repo, clock):
    await work(claude)
    await claude.event("SubagentStart", agent_id="helper", agent_type="Explore")
    await app.restart()

    clock.advance(app.runtime.settings.claim_timeout + 1)
    await worker.make_round(app.runtime)

    assert "went silent" in (await handoff(app, repo))["summary"]
    assert "running" not in (await claude.start("resume")).lower()
    await claude.prompt("I am back")
    assert not await handoff(app, repo)


@pytest.mark.skipif(sys.platform != "linux", reason="Processes are looked up in /proc")
async def test_a_killed_editor_is_noticed_at_once(app, editor, repo, home, tmp_path):
    write_launcher(home)
    (tmp_path / "claude").symlink_to(sys.executable)
    script = (
        "import subprocess, sys\n"
        "for line in sys.stdin:\n"
        "    subprocess.run(sys.argv[1] + ' >/dev/null', shell=True, input=line, text=True)\n"
        "    print(flush=True)"
    )
    command = [tmp_path / "claude", "-c", script, hook_command("claude", home)]
    prompt = json.dumps(Payloads("claude", repo).prompt(REQUEST))
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        async def is_known():
            process.stdin.write(f"{prompt}\n".encode())
            process.stdin.flush()
            await asyncio.to_thread(process.stdout.readline)
            return any(each.process for each in await app.runtime.database.read(sessions.running))

        await eventually(is_known)
        assert "handoff" not in await editor("codex", repo).start()
        process.kill()
        await asyncio.to_thread(process.wait)

    assert "died without a handoff" in await editor("codex", repo).start()


async def test_forgetting_a_request_or_a_command_leaves_no_quote(app, claude, repo, home):
    await add_rule(app, repo, "Run tests through make", forbids={"commands": ["^pytest"]})
    await claude.will_run("pytest tests/test_refund.py", call_id="first")
    await claude.ran("pytest tests/test_refund.py", call_id="first")
    await work(claude)
    await claude.compact()
    await claude.end()
    page = await app.call("context_get", repo, session_id=claude.session)

    for message in page["messages"]:
        await app.call("forget", repo, id=message["message_id"])

    for words in ("gift card", "test_refund"):
        assert files_holding(words, home.state) == []
