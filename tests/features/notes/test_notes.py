import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forestay.base.limits import RESULT_CHARS
from forestay.base.text import compact_json
from forestay.core.paging import page
from forestay.core.runtime import Call
from forestay.core.scope import Caller
from forestay.features.notes import handoffs
from forestay.features.notes.model import Handoff
from forestay.features.projects.git_head import Head, read_head
from tests.features.plan.samples import add_worktree, refusal
from tests.harness.git import git


async def all_notes(app, repo, **filters):
    """Pages, newest first."""
    pages, cursor = [], None
    while cursor or not pages:
        result = await app.call("read_scratchpad", repo, cursor=cursor, **filters)
        assert len(compact_json(result)) <= RESULT_CHARS
        pages.append([entry["content"] for entry in result["entries"]])
        cursor = result["next_cursor"]
    return pages


async def hand_off(app, folder, summary, **more):
    given = {"summary": summary, "brokenFeatures": [], "nextSteps": []} | more
    return await app.call("create_handoff", folder, **given)


async def leave_automatic(app, repo, session, summary):
    call = Call(app.runtime, "test", str(repo), Caller("claude", session))
    await call.write(lambda scope: handoffs.leave(scope, "automatic", summary))


async def test_eight_writers_lose_none_of_800_notes_and_paging_keeps_their_order(app, repo):
    async def write(client):
        for n in range(100):
            await app.call("append_scratchpad", repo, tag=f"c{client}", content=f"{client}:{n}")

    await asyncio.gather(*map(write, range(8)))
    pages = await all_notes(app, repo)
    notes = [note for one in reversed(pages) for note in one]
    assert (len(pages) > 1, len(notes), len(set(notes))) == (True, 800, 800)
    of_one = [f"3:{n}" for n in range(100)]
    assert [note for note in notes if note.startswith("3:")] == of_one
    assert await all_notes(app, repo, tag="C3") == [of_one]


async def test_a_note_longer_than_a_result_continues_on_the_next_page(app, repo):
    content = '"é\x01\n' * 13_000
    await app.call("append_scratchpad", repo, tag="log", content=content)
    assert "".join(part for (part,) in await all_notes(app, repo)) == content


async def test_a_bad_cursor_says_to_start_again(app, repo):
    for cursor in ("x", "n-gone@0", "@1", "n@-1", "n@²"):
        assert (
            "Start again"
            in (await refusal(app.call("read_scratchpad", repo, cursor=cursor))).message
        )


texts = st.builds(str.__mul__, st.sampled_from('a"\x00店'), st.integers(1, 900))


@given(st.lists(st.tuples(texts, st.lists(texts, max_size=4)), max_size=4))
def test_pages_fit_and_add_up_to_the_records(contents):
    stored = [
        Handoff(id=str(n), timestamp=0, summary="x" * 201 + summary, next_steps=steps)
        for n, (summary, steps) in enumerate(contents)
    ]
    parts, cursor = [], None
    while True:
        taken, cursor = page(lambda start: stored[int(start or 0) :], cursor, 1_000)
        assert len(compact_json([part.model_dump(mode="json") for part in taken])) <= 1_002
        parts += taken
        if not cursor:
            break
    for record in stored:
        own = [part for part in parts if part.id == record.id]
        assert "".join(part.summary for part in own) == record.summary
        assert "".join(s for part in own for s in part.next_steps) == "".join(record.next_steps)


async def test_each_checkout_has_its_own_handoff_with_its_branch_and_commit(app, repo):
    worktree = add_worktree(repo, "feature")
    await hand_off(app, repo, "On main")
    assert (await app.call("read_handoff", worktree))["handoff"] is None

    git(worktree, "commit", "-q", "--allow-empty", "-m", "More")
    await hand_off(app, worktree, "On the feature")
    for folder, summary, branch in (
        (repo, "On main", "main"),
        (worktree, "On the feature", "feature"),
    ):
        found = (await app.call("read_handoff", folder))["handoff"]
        assert (found["summary"], found["branch"]) == (summary, branch)
        assert found["commit"] == git(folder, "rev-parse", "HEAD").strip()


async def test_an_automatic_handoff_is_labelled_and_never_hides_a_written_one(app, repo):
    await leave_automatic(app, repo, "s-1", "Guessed")
    assert (await app.call("read_handoff", repo))["handoff"]["kind"] == "automatic"

    app.clock.advance(1)
    await hand_off(app, repo, "Written")
    assert "automaticHandoff" not in await app.call("read_handoff", repo)

    app.clock.advance(1)
    await leave_automatic(app, repo, "s-2", "Guessed later")
    found = await app.call("read_handoff", repo)
    assert found["handoff"]["summary"] == "Written"
    assert found["automaticHandoff"]["summary"] == "Guessed later"


@pytest.mark.parametrize(
    ("command", "branch", "has_commit"),
    [
        ("pack-refs --all", "main", True),
        ("switch -q -c fix/café", "fix/café", True),
        ("switch -q --detach", None, True),
        ("switch -q --orphan new", "new", False),
    ],
)
def test_the_head_is_read_while_the_index_is_locked(repo, command, branch, has_commit):
    commit = git(repo, "rev-parse", "HEAD").strip()
    git(repo, *command.split())
    (repo / ".git/index.lock").touch()
    assert read_head(repo) == Head(branch, commit if has_commit else None)


def test_a_folder_without_git_has_no_head(tmp_path):
    assert read_head(tmp_path) == Head(None, None)
