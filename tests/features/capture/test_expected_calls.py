from forestay.core.scope import Caller

ADD = "context_add"


async def add(app, folder, content, **caller):
    return await app.call(ADD, folder, caller=Caller(**caller), content=content)


async def texts(agent):
    return [text for _, text in await agent.messages()]


async def test_a_call_is_joined_by_its_tool_use_id(app, editor, repo):
    first, second = editor("claude", repo), editor("claude", repo)
    await first.before(f"mcp__forestay__{ADD}", {"content": "note"}, "toolu_1")
    await second.before(f"mcp__forestay__{ADD}", {"content": "note"}, "toolu_2")

    await add(app, repo, "note", tool_use_id="toolu_2")
    await add(app, repo, "note", tool_use_id="toolu_unannounced")

    assert (await texts(first), await texts(second)) == ([], ["note"])


async def test_the_id_arrives_in_an_mcp_calls_metadata(app, claude, repo):
    await claude.before(f"mcp__forestay__{ADD}", {"content": "note"}, "toolu_1")
    async with app.mcp(repo) as client:
        await client.call_tool(ADD, {"content": "note"}, meta={"claudecode/toolUseId": "toolu_1"})
    assert await texts(claude) == ["note"]


async def test_without_an_id_the_arguments_tell_whose_it_is(app, editor, repo):
    gemini, opencode = editor("gemini", repo), editor("opencode", repo)
    await gemini.before(f"mcp_forestay_{ADD}", {"content": "one"})
    await opencode.before(f"forestay_{ADD}", {"content": "two"})

    for content in ("two", "one", "one"):
        await add(app, repo, content)

    assert (await texts(gemini), await texts(opencode)) == (["one"], ["two"])


async def test_the_announcement_names_the_project_when_nothing_else_does(app, claude, repo):
    await claude.before(f"mcp__forestay__{ADD}", {"content": "note"}, "toolu_1")
    assert (await add(app, None, "note", tool_use_id="toolu_1"))["project"] == str(repo)


async def test_no_other_caller_takes_an_announcement(app, editor, repo, make_repo):
    gemini = editor("gemini", repo)
    await gemini.before(f"mcp_forestay_{ADD}", {"content": "mine"})

    await add(app, make_repo("blog"), "mine")
    await add(app, repo, "mine", client="codex")
    await add(app, repo, "typed by hand", client="cli")
    assert await texts(gemini) == []

    await add(app, repo, "mine", client="gemini")
    assert await texts(gemini) == ["mine"]


async def test_an_announcement_lapses(app, editor, repo, clock):
    refused, forgotten = editor("gemini", repo), editor("gemini", repo)
    await forgotten.before(f"mcp_forestay_{ADD}", {"content": "note"})
    clock.advance(3600)
    await refused.before(f"mcp_forestay_{ADD}", {"content": "note"})
    await refused.stop("")

    await add(app, repo, "note")

    assert (await texts(refused), await texts(forgotten)) == ([], [])
