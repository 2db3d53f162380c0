import json

import pytest

from forestay.agents.transcripts.transcript import Transcript
from tests.agents.transcripts import samples
from tests.agents.transcripts.samples import claude_record, codex_message, codex_record


@pytest.fixture
def read(tmp_path):
    def events_in(content):
        transcript = Transcript(samples.write(tmp_path / "misleading.txt", content))
        events = [event for batch in transcript.batches() for event in batch]
        assert (transcript.unknown, transcript.damaged) == (0, 0)
        return events

    return events_in


def said(events):
    return [(event.kind, event.text) for event in events]


@pytest.mark.parametrize("sample", samples.ALL)
def test_every_format_gives_the_conversation_and_nothing_else(read, sample):
    prompt, call, result, *rest = read(sample())
    summary = [("summary", samples.SUMMARY)] if sample in samples.WITH_SUMMARY else []
    assert said([prompt, call]) == [("prompt", samples.ASK), ("call", samples.COMMAND)]
    assert (result.kind, result.failed, result.call_id) == ("result", True, call.call_id)
    assert [line for line in result.text.split("\n") if "Exit" not in line] == [samples.OUTPUT]
    assert result.call.command == samples.COMMAND
    assert said(rest) == [*summary, ("answer", samples.ANSWER)]


def test_claude_inline_subagents_are_sessions_of_their_own(read):
    events = read(
        [
            claude_record("a", "user", "Look at tax", isSidechain=True),
            claude_record("b", "user", "Look at totals", isSidechain=True),
            claude_record("c", "assistant", "Tax is fine", isSidechain=True, parentUuid="a"),
            claude_record("d", "assistant", "Both are fine"),
        ]
    )
    assert [event.session.agent for event in events] == ["a", "b", "a", ""]


def test_claude_keeps_what_is_typed_mid_turn_apart_from_notices(read):
    def queued(uuid, text, mode):
        attachment = {"type": "queued_command", "prompt": text, "commandMode": mode}
        return {"type": "attachment", "uuid": uuid, "attachment": attachment}

    records = [
        queued("a", "Use cents", "prompt"),
        queued("b", "Build finished", "task-notification"),
        claude_record("c", "user", "A skill's body", isMeta=True),
    ]
    assert [event.kind for event in read(records)] == ["prompt", "notice", "notice"]


def test_a_codex_subagent_leaves_out_its_copy_of_the_parent(read):
    meta = {"id": "child", "parent_thread_id": "s1", "subagent_history_start_ordinal": 2}
    records = [
        codex_record("session_meta", **meta),
        codex_message("user", samples.ASK),
        codex_message("assistant", "Found it"),
    ]
    (event,) = read([record | {"ordinal": n} for n, record in enumerate(records)])
    assert (event.session.id, event.session.agent, event.text) == ("s1", "child", "Found it")


@pytest.mark.parametrize("sample", [samples.codex, samples.old_codex])
def test_a_codex_fork_that_copies_history_keeps_its_keys(read, sample):
    original = read(sample())
    fork = read([codex_record("session_meta", id="fork"), *sample()])
    assert [event.key for event in fork] == [event.key for event in original]
    assert {event.session.id for event in fork} == {"fork"}


def test_a_codex_prompt_typed_twice_counts_twice(read):
    typed = [
        codex_message("user", "go"),
        codex_record("event_msg", type="user_message", message="go"),
    ]
    first, second = read([codex_record("session_meta", id="s1"), *typed, *typed])
    assert first.key != second.key


def test_the_earliest_codex_rollouts_have_no_wrapper(read):
    header = {"id": "s1", "timestamp": samples.NOON(0), "instructions": None}
    records = [header, {"record_type": "state"}, codex_message("user", "go")["payload"]]
    assert said(read(records)) == [("prompt", "go")]


def turns(*texts):
    roles = ("user", "assistant")
    return [{"role": roles[n % 2], "content": text} for n, text in enumerate(texts)]


def test_later_user_turns_of_a_chat_are_prompts(read):
    events = read({"messages": turns("yes", "Sure?", "yes", "Done")})
    assert [event.kind for event in events] == ["prompt", "answer", "prompt", "answer"]
    assert len({event.key for event in events}) == 4


def test_later_user_turns_of_a_harness_are_output(read):
    output = "<returncode>1</returncode>\n<output>\nno rule\n</output>"
    messages = turns("Fix it", "First:\n```bash\nmake\n```", output, "Giving up", "a diff")
    _, _, failure, _, last = read({"messages": messages})
    assert (failure.text, failure.call.command) == ("Exit code 1\nno rule\n", "make")
    assert last.kind == "result"


def test_a_harnesss_instructions_are_not_the_users_words(read):
    template = "<instructions>\nRun one command a turn.\n</instructions>"
    messages = turns(f"Fix it\n{template}", "On it")
    events = read({"trajectory_format": "mini-swe-agent-1", "messages": messages})
    assert [(kind, text.strip()) for kind, text in said(events[:2])] == [
        ("prompt", "Fix it"),
        ("notice", template),
    ]
    assert said(read({"messages": messages}))[0] == ("prompt", messages[0]["content"])


def test_a_chat_that_grew_keeps_its_keys(read):
    before = read({"history": turns("Hello", "Hi")})
    assert read({"history": turns("Hello", "Hi", "Bye")})[:2] == before


def test_each_line_of_conversations_is_a_session(read):
    events = read([{"messages": turns("Hello", "Hi")}, {"messages": turns("Hello", "Yes?")}])
    assert [event.text for event in events] == ["Hello", "Hi", "Hello", "Yes?"]
    assert len({event.session for event in events}) == 2


def test_a_bare_list_reads_like_a_wrapped_one(read, tmp_path):
    path = tmp_path / "list.json"
    path.write_text(json.dumps(samples.chat()["messages"]))
    assert next(Transcript(path).batches()) == read(samples.chat())


def test_cursors_transcript_gives_the_typed_words_and_names_each_repeat_anew(read):
    events = read(samples.cursor() * 2)
    turn = [("prompt", samples.ASK), ("call", samples.COMMAND), ("answer", samples.ANSWER)]
    assert said(events) == turn * 2
    assert len({event.key for event in events}) == 6
    assert {event.session.client for event in events} == {"cursor"}


def test_vs_codes_saved_session_has_the_keys_of_its_log(read):
    saved, log = read(samples.vscode_changes()), read(samples.vscode_log())
    assert [(e.key, e.text, e.session) for e in saved] == [(e.key, e.text, e.session) for e in log]


@pytest.mark.parametrize(("parent", "undone"), [("a1", 1), (None, 2)])
def test_a_rewind_in_qwen_undoes_the_later_prompts(read, parent, undone):
    record = samples.qwen_record
    events = read(
        [
            record("u1", "user", {"text": "One"}),
            record("a1", "assistant", {"text": "Done"}, parent="u1"),
            record("u2", "user", {"text": "Two"}, parent="a1"),
            record("r", "system", parent=parent, subtype="rewind", systemPayload={}),
            record("u3", "user", {"text": "Three"}, parent="r"),
        ]
    )
    prompts = [event.key for event in events if event.text in ("One", "Two")]
    assert [event.alias for event in events if event.undone] == prompts[-undone:]
