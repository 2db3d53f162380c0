import json

import pytest

from forestay.features.capture.compactions import Summary
from tests.features.plan.samples import add_rule
from tests.harness.editors import files_holding

RULE = "Keep every amount in whole cents, never in a float"
OTHER_RULE = "Run the linter before each commit"
REQUEST = "Make the refund of a gift card round down"


async def receipts(app, repo):
    return (await app.call("capture_status", repo, limit=100))["receipts"]


def append(path, *records):
    with path.open("a") as file:
        file.writelines(f"{json.dumps(record)}\n" for record in records)


async def test_a_rule_returns_word_for_word_after_each_of_five_compactions(app, claude, repo):
    await add_rule(app, repo, RULE)
    await claude.prompt(REQUEST)

    for _ in range(5):
        told = await claude.compact()
        assert RULE in told
        assert REQUEST in told

    assert len(await receipts(app, repo)) == 5
    assert await claude.ran("ls") == ""


@pytest.mark.parametrize(
    "signs", [["restart"], ["summary", "restart"], ["restart", "summary"], ["before", "restart"]]
)
async def test_each_compaction_has_one_receipt_whatever_is_missing(app, claude, repo, signs):
    await add_rule(app, repo, RULE)
    for number in range(3):
        for sign in signs:
            if sign == "restart":
                assert RULE in await claude.start("compact")
            elif sign == "summary":
                await claude.event("PostCompact", compact_summary=f"Summary {number}")
            else:
                await claude.event("PreCompact", trigger="auto")
        assert await claude.prompt("Next") == ""
    assert len(await receipts(app, repo)) == 3


async def test_leading_with_what_was_dropped_crowds_out_no_rule(app, claude, repo):
    rules = [
        f"Rule {number}: {RULE}, and say so in the module that does it" for number in range(55)
    ]
    for rule in rules:
        await add_rule(app, repo, rule)
    await claude.prompt(f"{REQUEST}. " * 100)

    told = await claude.compact()

    assert [rule for rule in rules if rule not in told] == []


async def test_the_new_request_leads_and_the_finished_one_is_past(claude):
    await claude.prompt("Fix the cart total")
    await claude.stop("The total is right now.")
    await claude.prompt(REQUEST)
    await claude.prompt("yes")

    told = await claude.compact()

    assert told.index(REQUEST) < told.index("earlier words") < told.rindex("Fix the cart total")


async def test_only_what_the_summary_dropped_leads_and_is_kept_as_a_receipt(app, claude, repo):
    await add_rule(app, repo, OTHER_RULE)
    dropped = await add_rule(app, repo, RULE)
    await claude.prompt(REQUEST)

    told = await claude.compact(f"Asked: {REQUEST}. The linter is run before each commit.")

    assert told.index("dropped") < told.index(RULE) < told.index(OTHER_RULE)
    (receipt,) = await receipts(app, repo)
    assert (receipt["summary_read"], receipt["kept"]) == (True, 2)
    assert receipt["dropped"] == [{"kind": "rule", "id": dropped, "text": RULE}]
    assert RULE in (await app.cli("status", cwd=repo)).stdout


async def test_the_summarizer_is_asked_to_keep_the_essentials(app, editor, claude, repo):
    await add_rule(app, repo, RULE)
    await claude.prompt(REQUEST)

    asked = await claude.event("PreCompact", trigger="manual")

    assert claude.reply is None
    assert RULE in asked
    assert REQUEST in asked
    assert await editor("codex", repo).event("PreCompact", trigger="auto") == ""


async def test_the_summarizer_is_no_subagent_and_its_reasoning_is_not_stored(app, claude, home):
    await claude.prompt(REQUEST)
    assert "subagent" not in (await claude.compact()).lower()
    assert files_holding("Thinking aloud", home.state) == []


async def test_another_nameless_agent_is_no_compaction(app, claude, repo):
    await claude.prompt(REQUEST)
    await claude.event("SubagentStop", agent_id="a", agent_type="", last_assistant_message="Hint")
    assert await claude.ran("ls") == ""
    assert await receipts(app, repo) == []


async def test_a_subagent_is_running_until_it_stops(claude):
    subagent = {"agent_id": "helper", "agent_type": "Explore"}
    await claude.prompt(REQUEST)
    await claude.event("SubagentStart", **subagent)

    told = await claude.compact()
    assert "Explore" in told
    assert "running" in told.lower()

    await claude.event("SubagentStop", **subagent, last_assistant_message="Found it.")
    assert "running" not in (await claude.compact()).lower()


@pytest.mark.parametrize("summary", ["Some work was done.", ""])
async def test_codexs_summary_is_read_from_its_transcript(app, editor, repo, tmp_path, summary):
    await add_rule(app, repo, RULE)
    transcript = tmp_path / "rollout.jsonl"
    codex = editor("codex", repo, transcript_path=str(transcript))
    append(transcript, {"type": "session_meta", "payload": {"id": codex.session}})
    await codex.start()
    await codex.event("PreCompact", trigger="auto")
    append(transcript, {"type": "compacted", "payload": {"message": summary}})
    await codex.event("PostCompact", trigger="auto")

    told = await codex.start("compact")

    assert RULE in told
    assert ("dropped" in told) == bool(summary)
    assert [each["summary_read"] for each in await receipts(app, repo)] == [bool(summary)]


@pytest.mark.parametrize("next_event", ["prompt", "ran"])
async def test_gemini_gets_the_brief_at_its_next_event(app, editor, repo, next_event):
    await add_rule(app, repo, RULE)
    gemini = editor("gemini", repo)
    await gemini.prompt(REQUEST)
    await gemini.event("PreCompact", trigger="auto")  # Sent before every request.
    assert await gemini.ran("ls") == ""

    await gemini.event("PreCompact", trigger="manual")
    told = await getattr(gemini, next_event)("date")

    assert RULE in told
    assert REQUEST in told
    assert await gemini.ran("ls") == ""


async def test_geminis_own_compression_is_found_in_its_transcript(app, editor, repo, tmp_path):
    def compression(name):
        reply = "Got it. Thanks for the additional context!"
        return [
            {
                "id": f"{name}1",
                "type": "user",
                "content": f"<state_snapshot>{name}</state_snapshot>",
            },
            {"id": f"{name}2", "type": "gemini", "content": reply},
            {"$patch": {"removeIds": []}},
        ]

    await add_rule(app, repo, RULE)
    transcript = tmp_path / "session.jsonl"
    gemini = editor("gemini", repo, transcript_path=str(transcript))
    append(transcript, {"sessionId": gemini.session, "projectHash": "h"}, *compression("earlier"))
    assert "dropped" not in await gemini.start("resume")
    assert await gemini.prompt(REQUEST) == ""

    append(transcript, *compression("later"))
    told = await gemini.ran("ls")

    assert told.index("dropped") < told.index(RULE)
    assert len(await receipts(app, repo)) == 1


@pytest.mark.parametrize(
    ("text", "summary", "kept"),
    [
        ("Never store money as a float", "Rules: **never store money as a float**.", True),
        ("Never store money as a float", "Money must not be stored as floats.", True),
        ("Never store money as a float", "We now store money as a float.", False),
        ("Never store money as a float", "No store. Tests pass. No money. Done. No float.", False),
        ("Use tabs", "Do not use tabs.", False),
        ("Use tabs", "They misuse tabs.", False),
        ("Fix the total. Keep the public API.", "The total was fixed.", False),
        ("Fix the total. Keep the public API.", "Fixing the total, keeping the public API.", True),
        ("金額は整数で保存する", "規則：金額は整数で保存する。", True),
        ("金額は整数で保存する", "作業は終わった。", False),
        ("🚫🦀", "Some work was done.", False),
    ],
)
def test_what_counts_as_kept(text, summary, kept):
    assert Summary(summary).keeps(text) == kept
