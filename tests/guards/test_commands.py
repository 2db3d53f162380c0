import pytest

from tests.guards.samples import FORCE_PUSH, rule, run


@pytest.mark.parametrize(
    "line",
    [
        "git push --force",
        "make && git push --force || true",
        "true; git  push\t--force &",
        "yes | git push --force 2>&1 | tail",
        "sudo -u deploy git push --force",
        "A=1 B='x y' git push --force",
        "env -u A B=2 nice -n 5 timeout 30 /usr/bin/git push --force",
        "bash -lc 'cd x && git push --force'",
        """sh -c "bash -c 'git push --force'" """,
        "eval 'git push --force'",
        "echo 'git push --force' | sh",
        "bash <<'EOF'\ngit push --force\nEOF",
        "cat <<EOF\nit's text\nEOF\ngit push --force",
        'echo "done: $(git push --force)"',
        "echo `git push --force`",
        "diff <(git push --force) x",
        "(cd x; { git push --force; })",
        "if true; then git push --force; fi",
        "for r in a b; do git push --force; done",
        "case $a in b) git push --force;; esac",
        "git \\\n  push '--force'",
        "git -C ../x -c a=b push --force",
        "echo a | xargs -n 1 git push --force",
        r"find . -name x -exec git push --force \;",
        "echo $((1 << 2))\ngit push --force",
        "make\r\ngit push --force\r\n",
    ],
)
def test_a_command_is_found_through_shell_syntax(line):
    assert run(line, FORCE_PUSH) == ["git push --force"]


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("git push --force", "echo 'git push --force'"),
        ("git push --force", 'echo "a; git push --force"'),
        ("git push --force", "sudo echo git push --force"),
        ("git push --force", "echo '$(git push --force)'"),
        ("git push --force", "ls # git push --force"),
        ("git push --force", "cat > notes <<EOF\ngit push --force\nEOF"),
        ("git push --force", "git commit -m \"$(cat <<'E'\nIt's (not) git push --force\nE\n)\""),
        ("git push.*--force", "git push && npm i --force"),
        ("git commit.*--no-verify", "git commit -m 'Ban --no-verify'"),
        ("--no-verify", "git commit -m '--no-verify'"),
        ("npm install", "pnpm install"),
        (r"\byarn\b", "grep -r yarn ."),
        (r"(^|\s)yarn\b", "pytest -k 'yarn'"),
        (r"\byarn\b", "command -v yarn"),
    ],
)
def test_text_is_not_a_command(pattern, line):
    assert run(line, rule(commands=[pattern])) == []


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("^sudo ", "A=1 sudo ls"),
        ("HUSKY=0", "HUSKY=0 git commit"),
        ("^pip install", "python3.12 -m pip install x"),
        (r"^\./deploy", "./deploy.sh"),
        ("push.* main$", 'git push origin "main" > log'),
        (r"curl .*\| *(ba)?sh", "curl -s localhost/x | sudo bash"),
        ("> /etc/", "echo x >/etc/motd"),
    ],
)
def test_a_pattern_may_name_wrappers_pipes_and_redirections(pattern, line):
    assert len(run(line, rule(commands=[pattern]))) == 1


@pytest.mark.parametrize(
    "line",
    [
        "rtk npm ci",
        "mise exec -- npm ci",
        "direnv exec . npm ci",
        "flock -n /tmp/lock npm ci",
        "doppler run -c dev npm ci",
        "tmux new -d -s dev 'npm ci'",
        "watch 'npm ci'",
        "retry 3 chronic sudo npm ci",
        "nix-shell --run 'cd web && npm ci'",
        "cat > notes <<E\n" + "text\n" * 700_000 + "E\nnpm ci",
    ],
    ids=lambda line: line[:30],
)
def test_an_unknown_wrapper_hides_nothing(line):
    assert run(line, rule(commands=["^npm "])) == ["npm ci"]


@pytest.mark.parametrize(
    "line",
    [
        "brew install npm yarn",
        "volta pin npm 10",
        "tldr npm",
        "mise use npm node",
        "mkdir npm cache",
        "make npm clean",
        "pytest -k npm tests",
        "git checkout -- npm a",
        "notify 'npm ci is done'",
    ],
)
def test_a_name_among_operands_is_no_command(line):
    assert run(line, rule(commands=["^npm "])) == []


@pytest.mark.parametrize("pattern", ["^psql .*DROP TABLE", "DROP TABLE"])
@pytest.mark.parametrize(
    ("line", "hits"),
    [
        ('psql -c "DROP TABLE users"', True),
        ("psql shop <<E\nBEGIN;\nDROP  TABLE users;\nE", True),
        ("echo 'DROP TABLE users' | psql shop", True),
        ('grep "psql DROP TABLE" notes', False),
        ("git commit -m 'psql -c DROP TABLE users'", False),
        ("""python -c "print('psql DROP TABLE')" """, False),
    ],
)
def test_a_pattern_reaches_the_text_that_a_program_will_run(pattern, line, hits):
    assert bool(run(line, rule(commands=[pattern]))) is hits


@pytest.mark.parametrize("pattern", [" npm install", " ^npm", "^npm\b"])
def test_a_pattern_works_as_it_was_meant(pattern):
    assert run("npm install", rule(commands=[pattern]))
    assert not run("pnpm install", rule(commands=[pattern]))
