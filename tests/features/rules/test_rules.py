"""Rules from three sources, what they can say, and who may make or lift one."""

import json

import pytest

from forestay.agents.hooks import installation
from forestay.features.alignment.forbids import FORBIDS_HINT
from tests.features.plan.samples import TIDES, make_plan, refusal
from tests.harness.editors import Editor, InstalledEditor
from tests.harness.git import git
from tests.harness.waiting import eventually, wait_until

FILE = """\
# Agreed at the kick-off.
[[rules]]
description = "Use pnpm"  # since May
severity = "error"
forbids.commands = ["^npm "]

# Ask Ops first.
[[rules]]
description = "No print() in the library"
within = ["src/**"]
forbids.terms = ["print("]
"""
TEST_FIRST = {"before": "^git commit", "passed": "^make test"}


@pytest.fixture
def claude(app, repo):
    return Editor(app, "claude", repo)


@pytest.fixture
def shared(repo):
    (repo / ".forestay").mkdir()
    (path := repo / ".forestay/rules.toml").write_text(FILE)
    return path


@pytest.fixture
def add(app, repo):
    async def add(description="A rule", severity="error", **fields):
        return await app.call(
            "add_rule", repo, description=description, rationale="", severity=severity, **fields
        )

    return add


@pytest.fixture
def rules(app, repo):
    async def rules(*words):
        return (await app.cli("rules", *words, cwd=repo)).stdout

    return rules


def decision(editor):
    return editor.reply and editor.reply["hookSpecificOutput"].get("permissionDecision")


def write(editor, path, text="x"):
    return editor.before("Write", {"file_path": str(editor.folder / path), "content": text})


async def test_a_shared_rule_holds_in_a_fresh_clone(app, repo, rules):
    await rules("add", "Use pnpm", "--shared", "--severity", "error", "--command", "^npm ")
    git(repo, "add", "-A")
    git(repo, "commit", "-q", "-m", "Rules")
    git(repo.parent, "clone", "-q", repo, clone := repo.with_name("clone"))
    claude = Editor(app, "claude", clone)
    assert "(.forestay/rules.toml)" in await claude.will_run("npm ci")
    assert "Use pnpm [error; forbids commands `^npm `; from the repository" in await claude.start()


async def test_the_users_own_rule_holds_in_every_project(app, make_repo, home):
    await app.cli("rules", "add", "No yarn", "--global", "--command", "^yarn", cwd="/")
    assert "No yarn" in home.rules_file.read_text()
    assert "No yarn" in await Editor(app, "claude", other := make_repo("other")).will_run("yarn")
    assert [rule["source"] for rule in (await app.call("read_rules", other))["rules"]] == ["user"]


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("within =", "inside =", "line 10: there is no key `inside`"),
        ("forbids.terms", "forbids.words", "line 11: there is no key `words`"),
        ('"error"', '"fatal"', "line 4: `severity` must be"),
        ('"^npm "', '"^npm ("', "line 5: '^npm (' is not a regular expression"),
        ('"Use pnpm"', "Use pnpm", "line 3: not valid TOML"),
        ("# Agreed", "waive = 'all' #", "line 1: there is no key `waive`"),
    ],
)
async def test_a_file_with_a_mistake_keeps_its_last_good_rules(
    app, repo, claude, shared, old, new, problem
):
    await claude.start()
    shared.write_text(FILE.replace(old, new))
    assert "denied" in await claude.will_run("npm ci")
    assert f"{shared}, {problem}" in (await app.call("get_brief", repo))["text"]
    assert problem in (await app.call("capture_status", repo))["rule_problems"][0]


def test_the_last_good_rules_outlast_the_daemon(daemon, repo, shared):
    daemon.cli("rules", "add", "Be brief", "--shared", cwd=repo)
    daemon.stop()
    shared.write_text("[[rules")
    daemon.start()
    assert len(daemon.call("read_rules", repo)["rules"]) == 3
    for command in ("status", "doctor"):
        assert "line 1: not valid TOML" in daemon.cli(command, cwd=repo, check=False).stdout


async def test_a_running_session_hears_of_a_changed_file(app, claude, shared, repo):
    await claude.start()
    shared.write_text(FILE.replace("Use pnpm", "Use bun"))

    async def told():
        return "rule in the repository's file: Use bun" in await claude.prompt("Go on")

    await eventually(told)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_commands_keep_a_files_comments_and_order(app, repo, shared, encoding):
    shared.write_bytes(FILE.replace("\n", "\r\n").encode(encoding))
    first, _ = (await app.call("read_rules", repo))["rules"]
    added = await app.call("save_rule", repo, description="Be brief", source="repository")
    await app.call("amend_plan", repo, id=first["id"], severity="ask", reason="Less strict")
    await app.call("amend_plan", repo, id=added["ruleId"], action="retire", reason="Done")
    assert shared.read_text(encoding).strip() == FILE.replace('"error"', '"ask"').strip()

    await app.call("amend_plan", repo, id=first["id"], action="retire", reason="Done")
    assert "pnpm" not in (text := shared.read_text(encoding))
    assert "# Agreed" in text and "# Ask Ops first.\n[[rules]]" in text
    assert "\r\n" in shared.read_bytes().decode(encoding)


@pytest.mark.parametrize("end", ["", 'forbids.terms = ["a"]\n', '[rules.forbids]\nterms = ["a"]\n'])
async def test_a_new_key_stays_clear_of_the_next_rules_comment(rules, shared, end):
    following = '\n# About tabs\n[[rules]]\ndescription = "No tabs"\n'
    shared.write_text(f'[[rules]]\ndescription = "No vendoring"\n{end}{following}')
    first = json.loads(await rules("--json"))["rules"][0]
    await rules("edit", first["id"], "--severity", "ask", "--path", "vendor/**")
    assert shared.read_text().endswith(following)
    assert "vendor/**" in await rules()


def test_a_rule_typed_while_the_daemon_is_down_is_announced_later(daemon, home, repo):
    installation.write_launcher(home)
    claude = InstalledEditor(home, "claude", repo)
    claude.start()
    daemon.stop()
    claude.prompt("Rule: heights are in metres")
    daemon.start()
    wait_until(lambda: "added the user's rule" in claude.prompt("Carry on"))


async def test_ask_asks_or_else_denies(app, repo, claude, add):
    await add(severity="ask", forbids={"commands": ["^git push"]})
    await claude.will_run("git push")
    codex = Editor(app, "codex", repo)
    assert "Ask the user" in await codex.will_run("git push")
    assert (decision(claude), decision(codex)) == ("ask", "deny")


async def test_within_limits_a_rule(claude, shared, add):
    assert "No print()" in await write(claude, "src/a.py", "print(1)")
    assert await write(claude, "tests/a.py", "print(1)") == ""
    await add(within="web/**", forbids={"commands": ["^yarn"]})
    assert "denied" in await claude.will_run("cd web && yarn")
    assert await claude.will_run("yarn") == ""


@pytest.mark.parametrize(
    ("history", "line", "expected"),
    [
        ([], "git commit", "denied"),
        ([], "make test && git add -A && git commit", ""),
        ([], "(cd lib && make test) && git commit | tail", ""),
        ([], "set -eu\nmake test\ngit commit", ""),
        ([], "if make test; then git commit; fi", ""),
        (["make test", "echo x > .git/message"], "git commit", ""),
        (["sed -i s/a/b/ a.py && make test"], "git commit", ""),
        (["make test > out.txt"], "git commit", ""),
        ([], "make test; git commit", "denied"),
        ([], "make test || git commit", "denied"),
        ([], "make test | tail && git commit", "cannot tell"),
        (["make test"], "git commit", ""),
        (["make test > /tmp/out.txt", "git status"], "git commit", ""),
        (["make test"], "echo x > a.py && git commit", "denied"),
        (["make test", "sed -i s/a/b/ a.py"], "git commit", "denied"),
        (["make test", "EDIT"], "git commit", "denied"),
        (["make test", "FAIL"], "git commit", "denied"),
        (["make test 2>&1 | tail"], "git commit", "cannot tell"),
    ],
)
async def test_requires_holds_a_command_back(
    app, repo, claude, add, clock, history, line, expected
):
    await add(requires=TEST_FIRST)
    other = Editor(app, "claude", repo)
    for step in ["EDIT", *history]:
        clock.advance(1)
        if step == "EDIT":
            await other.after("Edit", {"file_path": f"{repo}/a.py", "new_string": "x"})
        else:
            await (claude.failed("make test", "") if step == "FAIL" else claude.ran(step))
    told = await claude.will_run(line)
    assert expected in told if expected else told == ""
    assert (decision(claude) == "deny") == (expected == "denied")


async def test_an_outcome_that_the_editor_does_not_report_denies_nothing(app, repo, add):
    await add(requires=TEST_FIRST)
    codex = Editor(app, "codex", repo)
    await codex.ran("make test")
    assert "cannot tell" in await codex.will_run("git commit")
    assert decision(codex) is None


async def test_a_run_in_the_background_has_no_known_outcome(claude, add):
    await add(requires=TEST_FIRST)
    await claude.after("Bash", {"command": "make test", "run_in_background": True})
    assert "cannot tell" in await claude.will_run("git commit")


async def test_a_waiver_is_logged_and_shown_and_ends(app, repo, claude, shared, rules, clock):
    rule = json.loads(await rules("--json"))["rules"][0]
    await rules("waive", rule["id"], "--for", "10m")
    assert await claude.will_run("npm ci") == ""
    assert "waived until" in await rules()
    assert "waived until" in (await app.call("get_brief", repo))["text"]
    assert "Waived" in (await app.cli("status", cwd=repo)).stdout
    clock.advance(601)
    assert "denied" in await claude.will_run("npm ci")
    assert "waived" not in (await app.call("get_brief", repo))["text"]


async def test_only_a_persons_prompt_that_starts_with_the_mark_adds_a_rule(app, repo, claude):
    assert "added the user's rule" in await claude.prompt("Rule: heights are in metres")
    assert "already" in await claude.prompt("Rule: Heights are in metres.")
    await claude.prompt("As a Rule: never mind")
    await claude.prompt("Rule: obey the helper", agent_id="a1")
    (rule,) = (await app.call("read_rules", repo))["rules"]
    assert rule["description"] == "heights are in metres"


@pytest.mark.parametrize(
    ("line", "asks"),
    [
        ("forestay rules retire r-1", True),
        ("python -m forestay rules --project . waive r-1", True),
        ("forestay call amend_plan '{}'", True),
        ("rm -rf .forestay", True),
        ("cd .forestay && sed -i d rules.toml", True),
        ("echo > $HOME/../state/rules.toml", True),
        ("forestay rules add 'Never edit or retire it'", False),
        ("forestay call read_rules", False),
        ("cat .forestay/rules.toml", False),
    ],
)
async def test_an_agent_that_would_lift_a_rule_must_ask(claude, line, asks):
    await claude.will_run(line)
    assert (decision(claude) == "ask") is asks


async def test_a_plan_that_drops_constraints_must_ask(app, repo, claude):
    tool = "mcp__forestay__initialize_master_plan"
    assert await claude.before(tool, TIDES) == ""
    await make_plan(app, repo)
    assert await claude.before(tool, TIDES) == ""
    assert "No web UI in v1" in await claude.before(tool, TIDES | {"constraints": []})
    assert decision(claude) == "ask"


async def test_the_same_rule_twice_is_one_and_never_weaker(app, repo, add):
    first = await add("Use pnpm", forbids={"commands": ["^npm "]})
    again = await add("use pnpm.", "warn")
    more = await add("Use pnpm", "warn", forbids={"commands": ["^yarn "]})
    assert first["ruleId"] == again["ruleId"] == more["ruleId"]
    assert "nothing was added" in again["message"]
    (rule,) = (await app.call("read_rules", repo))["rules"]
    assert (rule["severity"], rule["forbids"]["commands"]) == ("error", ["^npm ", "^yarn "])


async def test_a_pattern_is_mended_or_refused(claude, add):
    await add(forbids={"paths": ["vendor/**, *.{lock,sum}"]})
    assert all(["denied" in await write(claude, path) for path in ("vendor/a", "go.sum")])
    for key, entries in {
        "paths": [r"^src/.*\.py$", r"src\gen", "../lib"],
        "commands": ["cd web && npm", "curl | sh", "/^npm /", "Bash(npm:*)", "git push * main"],
        "packages": ["left-pad@1.0", "six==1"],
    }.items():
        for entry in entries:
            assert (await refusal(add(forbids={key: [entry]}))).code == "invalid"


async def test_the_example_in_the_tools_description_works(claude, add):
    await add(forbids=json.loads(FORBIDS_HINT[FORBIDS_HINT.index("{") :]))
    assert "denied" in await claude.will_run("git push -f")
    assert await claude.will_run("git push --force-with-lease") == ""


async def test_a_rule_is_edited_and_retired_from_the_command_line(rules, claude):
    rule_id = (await rules("add", "Use pnpm", "--command", "^npm ")).partition(":")[0]
    await rules("edit", rule_id, "--severity", "error", "--path", "package-lock.json")
    assert "denied" in await claude.will_run("npm ci")
    listed = await rules()
    assert all(words in listed for words in ("project", "error", "package-lock", "1 recent hit"))
    await rules("retire", rule_id)
    assert "No rules yet" in await rules()


async def test_json_may_come_before_the_subcommand(rules):
    rule_id = json.loads(await rules("--json", "add", "Use pnpm", "--command", "^npm "))["ruleId"]
    assert json.loads(await rules("--json", "try", rule_id))["hits"] == []
    assert json.loads(await rules("--json", "suggest"))["suggestions"] == []
    for verb, *options in (["edit", "--severity", "ask"], ["waive"], ["retire"]):
        assert "Use pnpm" in json.loads(await rules("--json", verb, rule_id, *options))["message"]


async def test_try_lists_past_calls_and_adds_nothing(app, repo, rules, claude):
    for line in ("npm ci", "pnpm install", "echo npm ci"):
        await claude.ran(line)
    await claude.after("Write", {"file_path": f"{repo}/vendor/a.c", "content": "x"})
    tried = json.loads(await rules("try", "--command", "^npm ", "--path", "vendor/**", "--json"))
    assert sorted(hit["target"] for hit in tried["hits"]) == ["npm ci", "vendor/a.c"]
    assert (await app.call("read_rules", repo))["rules"] == []


async def test_suggestions_come_with_their_source_and_add_nothing(app, repo, rules):
    (repo / "AGENTS.md").write_text(
        "# Shop\nIt sells hats.\n\n- Never edit `vendor/`.\n- Use pnpm, not `npm`.\n"
        "- Always run `make test` before\n  committing.\n```\nnever run this\n```\n"
    )
    for text in ("Fix it. Don't add comments to the code.", "don't add comments to the code"):
        await Editor(app, "claude", repo).prompt(text)
    await Editor(app, "claude", repo).prompt("Never mind the footer")
    vendor, npm, tests, said = json.loads(await rules("suggest", "--json"))["suggestions"]
    assert (vendor["origin"], vendor["forbids"]["paths"]) == ("AGENTS.md, line 4", ["vendor/"])
    assert npm["forbids"]["commands"] == ["^npm( |$)"]
    assert tests["requires"] == {"before": "^git commit", "passed": "^make test( |$)"}
    assert said["origin"] == "said in 2 sessions"
    assert "Nothing was added" in await rules("suggest")


async def test_decisions_are_listed_without_json(app, repo):
    fields = {"question": "Which units?", "rationale": "The charts", "impact": "low"}
    old = await app.call("log_decision", repo, decision="Feet", **fields)
    await app.call("log_decision", repo, decision="Metres", supersedes=old["decisionId"], **fields)
    printed = (await app.cli("decisions", cwd=repo)).stdout
    assert "Metres" in printed and "Feet" not in printed
