"""CONTEXT.md holds the user's prompts, so git must not see it."""

from tests.features.plan.samples import make_plan, refusal
from tests.harness.git import git


async def test_a_registered_subfolder_is_excluded_by_its_own_path(app, repo):
    (folder := repo / "apps" / "[web] *").mkdir(parents=True)
    await app.call("register_project", folder=str(folder))
    await make_plan(app, folder)
    (repo / "CONTEXT.md").write_text("mine")
    assert (folder / "CONTEXT.md").exists()
    assert git(repo, "status", "--porcelain") == "?? CONTEXT.md\n"


async def test_gitignore_gains_the_name_once(app, repo):
    (repo / ".gitignore").write_bytes(b"dist\r\n*.log")
    changed = [(await app.call("ignore_context_file", repo))["changed"] for _ in range(2)]
    assert changed == [True, False]
    assert (repo / ".gitignore").read_bytes().startswith(b"dist\r\n*.log\r\n")
    assert git(repo, "check-ignore", "CONTEXT.md") == "CONTEXT.md\n"
    assert not (repo / "CONTEXT.md").exists()


async def test_gitignore_is_not_written_through_a_symlink(app, repo, tmp_path):
    (repo / ".gitignore").symlink_to(tmp_path / "elsewhere")
    assert "symlink" in (await refusal(app.call("ignore_context_file", repo))).message
    assert not (tmp_path / "elsewhere").exists()


async def test_the_file_stays_out_of_a_repository_that_is_made_later(app, tmp_path):
    (folder := tmp_path.resolve() / "plain").mkdir()
    await make_plan(app, folder)
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    assert (folder / "CONTEXT.md").exists()
    assert git(folder, "ls-files").split() == [".gitignore"]
