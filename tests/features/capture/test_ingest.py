import pytest

from forestay.agents.events import AgentSession, Event, hook_key
from forestay.agents.tools import tool_call
from forestay.core.runtime import Call
from forestay.features.capture.ingest import ingest, session_of
from forestay.features.capture.store import ingestion
from forestay.features.capture.transcripts import catch_up
from forestay.features.context.store import messages
from tests.agents.transcripts import samples
from tests.agents.transcripts.samples import ANSWER, ASK, COMMAND, OUTPUT, claude_record


class Project:
    def __init__(self, app, repo, folder):
        self.call, self.folder = Call(app.runtime, "test", str(repo)), folder
        self.deliveries = 0

    async def hook(self, kind, text, *, client="claude", turn="", call_id="", call=None):
        session = AgentSession(client, "s1")
        self.deliveries += 1
        key = hook_key(
            session, kind, turn=turn, mark=call_id or text, delivery=str(self.deliveries)
        )
        event = Event(session, "hook", key, kind, text, None, turn, call_id, call)
        return (await self.call.write(lambda scope: ingest(scope, [event]))).added

    async def hooks_of_the_sample(self, client):
        turn, call_id = ("", "made-up") if client == "gemini" else ("t1", "c1")
        name = "run_shell_command" if client == "gemini" else "Bash"
        tool = {"call_id": call_id, "call": tool_call(name, {"command": COMMAND})}
        return [
            await self.hook("prompt", ASK, client=client, turn=turn),
            await self.hook("call", COMMAND, client=client, turn=turn, **tool),
            await self.hook("result", f"{OUTPUT}\n", client=client, turn=turn, **tool),
            await self.hook("answer", ANSWER, client=client, turn=turn),
        ]

    async def read(self, records, name="live.jsonl"):
        return await catch_up(self.call, samples.write(self.folder / name, records))

    async def stored(self, client="claude"):
        def newest(scope):
            session = session_of(scope, AgentSession(client, "s1"))
            return messages.newest(scope.tx, session.id, 100)

        return list(await self.call.write(newest))[::-1]


@pytest.fixture
def project(app, repo, tmp_path):
    return Project(app, repo, tmp_path)


@pytest.mark.parametrize("sample", [samples.claude, samples.codex, samples.gemini])
async def test_a_transcript_adds_only_what_the_hooks_missed(project, sample):
    client = sample.__name__
    assert await project.hooks_of_the_sample(client) == [1, 1, 1, 1]
    caught = await project.read(sample())
    assert (caught.added, [event.text for event in caught.summaries]) == (1, [samples.SUMMARY])
    (result,) = (message for message in await project.stored(client) if message.kind == "result")
    assert result.failed


@pytest.mark.parametrize("sample", [samples.claude, samples.codex, samples.gemini])
async def test_hooks_that_arrive_after_the_transcript_add_nothing(project, sample):
    assert (await project.read(sample())).added == 5
    assert await project.hooks_of_the_sample(sample.__name__) == [0, 0, 0, 0]


@pytest.mark.parametrize("order", ["hht", "thh", "hth"])
async def test_a_prompt_typed_twice_is_stored_twice(project, order):
    for step in order:
        if step == "h":
            await project.hook("prompt", "yes")
        else:
            await project.read([claude_record(uuid, "user", "yes") for uuid in "ab"])
    assert [message.content for message in await project.stored()] == ["yes", "yes"]


async def test_an_earlier_turn_does_not_swallow_a_new_prompt(project):
    await project.read([claude_record("a", "user", "yes", promptId="t1")])
    assert await project.hook("prompt", "yes", turn="t2") == 1
    assert await project.hook("prompt", "yes", turn="t2") == 0


async def test_a_fork_adds_only_its_own_turns(project):
    await project.hooks_of_the_sample("claude")
    copied = [
        record | {"sessionId": "fork", "promptId": "t9", "turnPromptId": "t1"}
        for record in samples.claude()
        if not record.get("isCompactSummary")
    ]
    own = claude_record("f", "user", "Try cents", sessionId="fork", promptId="t9")
    assert (await project.read([*copied, own], "fork.jsonl")).added == 1
    assert (await project.read(samples.claude())).added == 1


async def test_sessions_that_reuse_a_call_id_keep_their_own_calls(project):
    await project.hook("call", "ls", call_id="c1", call=tool_call("Bash", {"command": "ls"}))
    other = samples.claude_call("c1", "Bash", {"command": "pwd"}, "/", sessionId="s2")
    assert (await project.read(other)).added == 2


async def test_catching_up_goes_on_from_the_last_position(project):
    records = samples.claude()
    await project.read(records)
    revision = await project.call.read(lambda scope: scope.revision)
    again = await project.read(records)
    assert (again.added, again.summaries, again.readable) == (0, [], True)
    assert await project.call.read(lambda scope: scope.revision) == revision
    # A change before the position would be a new message, if that part were read again.
    records[-3] = records[-3] | {"uuid": "RESULT-c1"}
    assert (await project.read([*records, claude_record("z", "user", "Next")])).added == 1


async def test_a_result_read_later_than_its_call_is_still_withheld(project):
    records = samples.claude_call("c1", "Read", {"file_path": ".env"}, "HOST=inner.example")
    await project.read(records[:1])
    await project.read(records)
    assert ["inner" in message.content for message in await project.stored()] == [False, False]


async def test_a_transcript_that_does_not_exist_yet_is_no_fault(project, tmp_path):
    assert not (await catch_up(project.call, tmp_path / "later.jsonl")).readable


async def test_trimming_old_bookkeeping_lets_nothing_in_twice(project):
    await project.hooks_of_the_sample("claude")
    await project.read(samples.claude())

    def trim(scope):
        before = scope.tx.total_changes
        ingestion.trim(scope.tx, scope.now + 1)
        return scope.tx.total_changes - before

    assert await project.call.write(trim) == 2  # The summary's seen, and the position.
    assert (await project.read(samples.claude())).added == 0
