import json
import sqlite3
from urllib.parse import quote

import pytest
from mcp import Client, MCPError, types
from mcp.client.sse import sse_client

from forestay.base.text import compact_json
from forestay.features.plan.store import boundaries
from forestay.server import catalog
from tests.harness.daemons import result_of

NOTE = {"tag": "t", "content": "x"}


async def post(app, method, params=None, *, query="", revision="2025-06-18", headers=None):
    """One request as older clients send it, with no handshake before it."""
    fields = {"accept": "application/json, text/event-stream", "mcp-protocol-version": revision}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}})
    async with app.http(fields | {"content-type": "application/json"} | (headers or {})) as http:
        reply = await http.post(f"/mcp{query}", content=body)
    assert "mcp-session-id" not in reply.headers
    return reply.json().get("result") or reply.json()["error"]


@pytest.mark.parametrize("revision", ["2025-03-26", "2025-06-18", "2025-11-25"])
async def test_the_handshake_leads_with_get_current_focus(app, revision):
    hello = {"capabilities": {}, "clientInfo": {"name": "editor", "version": "1"}}
    result = await post(app, "initialize", hello | {"protocolVersion": revision}, revision=revision)

    assert result["protocolVersion"] == revision
    opening = result["instructions"].split("\n")[0]
    assert len(opening) <= 200
    assert all(words in opening for words in ("get_current_focus", "start", "any compaction"))


async def test_the_tool_lists_fit_their_budgets(app):
    everything, core = [await post(app, "tools/list", query=q) for q in ("", "?tools=core")]

    assert len(everything["tools"]) == 30
    assert len(compact_json(everything).encode()) <= 18_000
    assert [tool["name"] for tool in core["tools"]] == list(catalog.CORE_TOOLS)
    assert len(compact_json(core).encode()) <= 6_000


async def test_every_tool_is_described_and_annotated(app):
    tools = (await post(app, "tools/list"))["tools"]

    for tool in tools:
        assert len(tool["description"]) > 20
        assert "project" in tool["inputSchema"]["properties"]
        assert "$ref" not in json.dumps(tool)
        assert tool["annotations"]["openWorldHint"] is False
    destructive = {tool["name"] for tool in tools if tool["annotations"]["destructiveHint"]}
    assert destructive == {"amend_plan", "reset_session", "restore_archive"}


async def test_a_result_is_one_block_of_compact_json(app, repo):
    async with app.mcp(repo) as client:
        reply = await client.call_tool("read_rules", {"wait_for_previous": True})

    assert reply.structured_content is None
    assert reply.content[0].text == compact_json(result_of(reply))
    assert result_of(reply)["project"] == str(repo)


async def test_the_argument_beats_the_url_which_beats_the_header(app, make_repo):
    argument, url, header = (make_repo(f"café 店 a&b#{n}") for n in range(3))
    headers = {"x-forestay-project": quote(str(header))}

    async def project_used(in_url, **arguments):
        async with app.mcp(in_url, headers=headers) as client:
            return result_of(await client.call_tool("read_rules", arguments))["project"]

    assert await project_used(url, project=str(argument)) == str(argument)
    assert await project_used(url) == str(url)
    assert await project_used(None) == str(header)


async def test_a_client_that_has_roots_is_asked_for_them(app, repo):
    async def list_roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=repo.as_uri())])

    async with app.mcp(list_roots_callback=list_roots) as client:
        assert result_of(await client.call_tool("append_scratchpad", NOTE))["project"] == str(repo)
        (notes,) = (await client.read_resource("north-star://scratchpad")).contents
    assert [note["content"] for note in json.loads(notes.text)] == ["x"]


async def test_codex_names_its_workspace_unasked(app, repo):
    meta = {"x-codex-turn-metadata": {"workspaces": {str(repo): {}}}}
    result = await post(app, "tools/call", {"name": "read_rules", "_meta": meta})
    assert json.loads(result["content"][0]["text"])["project"] == str(repo)


async def test_older_clients_keep_their_project_over_sse(app, repo):
    url = f"{app.url}/sse?project={quote(str(repo))}"
    transport = sse_client(url, headers={"authorization": f"Bearer {app.token}"})
    async with Client(transport, mode="legacy") as client:
        assert result_of(await client.call_tool("append_scratchpad", NOTE))["project"] == str(repo)


async def test_lists_and_objects_may_come_as_json_text_but_text_stays_text(app, repo):
    handoff = {"summary": '["a", "b"]', "brokenFeatures": '["BOM"]', "nextSteps": "[]"}
    async with app.mcp(repo) as client:
        await client.call_tool("create_handoff", handoff)
        stored = result_of(await client.call_tool("read_handoff", {"cursor": None}))["handoff"]

    assert (stored["summary"], stored["brokenFeatures"]) == ('["a", "b"]', ["BOM"])


@pytest.mark.parametrize(
    ("tool", "arguments", "code", "cause"),
    [
        ("append_scratchpad", {"tag": "t"}, "invalid", "`content` is required"),
        ("append_scratchpad", NOTE | {"tag": 7}, "invalid", "`tag` should be a valid string"),
        ("append_scratchpad", NOTE | {"content": " "}, "invalid", "`content` must not be blank"),
        ("append_scratchpad", NOTE | {"content": "é" * 32769}, "invalid", "limit of 64 KiB"),
        ("append_scratchpad", NOTE | {"project": 7}, "invalid", "`project` must be text"),
        ("context_prune", {"budget_tokens": True}, "invalid", "should be a number"),
    ],
)
async def test_bad_input_names_its_cause_and_stores_nothing(
    app, repo, tool, arguments, code, cause
):
    async with app.mcp(repo) as client:
        reply = await client.call_tool(tool, arguments)

    assert reply.is_error
    assert result_of(reply)["code"] == code
    assert cause in result_of(reply)["error"]
    assert (await app.call("list_projects"))["projects"] == []


async def test_a_client_that_gives_no_name_still_counts_as_activity(app, repo):
    call = {"name": "append_scratchpad", "arguments": NOTE | {"project": str(repo)}}
    await post(app, "tools/call", call, headers={"user-agent": ""})
    assert (await app.call("list_projects"))["projects"][0]["last_activity"]


async def test_half_an_emoji_is_stored_as_a_replacement(app, repo):
    arguments = {"tag": "t", "content": "😀 \ud83d \\ud83d", "project": str(repo)}
    await post(app, "tools/call", {"name": "append_scratchpad", "arguments": arguments})
    (entry,) = (await app.call("read_scratchpad", repo))["entries"]
    assert entry["content"] == "😀 \ufffd \\ud83d"


async def test_a_key_pasted_into_a_note_is_redacted(app, repo):
    key = "ghp_" + "a1B2" * 9
    await app.call("append_scratchpad", repo, tag="t", content=f"The CI token is {key} for now")
    (entry,) = (await app.call("read_scratchpad", repo))["entries"]
    assert key not in entry["content"]
    assert entry["content"].startswith("The CI token is ")


async def test_all_nine_resources_are_listed_and_read(app, repo):
    async with app.mcp(repo) as client:
        uris = [str(resource.uri) for resource in (await client.list_resources()).resources]
        for uri in uris:
            json.loads((await client.read_resource(uri)).contents[0].text)
        with pytest.raises(MCPError, match="not found"):
            await client.read_resource("master-plan://nothing")
    assert len(uris) == 9


async def test_prompts_name_real_tools_and_carry_their_argument(app):
    async with app.mcp() as client:
        names = [prompt.name for prompt in (await client.list_prompts()).prompts]
        text = (await client.get_prompt("plan", {"goal": "A blog"})).messages[0].content.text

    assert names == ["resume", "plan", "handoff"]
    assert "initialize_master_plan" in text
    assert "forbids" in text
    assert text.endswith("Goal: A blog")


async def test_an_unknown_tool_is_a_protocol_error_that_suggests_one(app):
    for name, cause in [
        ("append_scratchpd", "Did you mean `append_scratchpad`?"),
        ("forget", "no tool"),
    ]:
        error = await post(app, "tools/call", {"name": name})
        assert (error["code"], cause in error["message"]) == (-32602, True)


async def test_an_unknown_resource_has_the_code_of_the_clients_revision(app):
    assert (await post(app, "resources/read", {"uri": "master-plan://x"}))["code"] == -32002
    async with app.mcp() as client:
        with pytest.raises(MCPError) as refused:
            await client.read_resource("master-plan://x")
    assert refused.value.code == -32602


async def test_a_failure_to_read_a_resource_is_an_internal_error(app, repo, monkeypatch):
    def fail(*_):
        raise sqlite3.OperationalError

    monkeypatch.setattr(boundaries, "constraints", fail)
    resource = {"uri": "master-plan://constraints"}
    assert (await post(app, "resources/read", resource, query=f"?project={repo}"))["code"] == -32603
    assert (await post(app, "resources/read", resource, query="?project=gone"))["code"] == -32602


@pytest.mark.parametrize("listed", ["tools", "resources", "resources/templates", "prompts"])
async def test_a_cursor_that_no_list_gave_is_refused(app, listed):
    assert (await post(app, f"{listed}/list", {"cursor": "page-2"}))["code"] == -32602
