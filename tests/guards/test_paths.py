import pytest

from tests.guards.samples import ROOT, constraint, edit, rule, run


@pytest.mark.parametrize(
    ("glob", "path", "hits"),
    [
        ("/build/**", "build/app.js", True),
        ("/build/**", "web/build/app.js", False),
        ("vendor/**", "vendor/a/b.c", True),
        ("vendor/**", f"{ROOT}/fw/vendor/b.c", True),
        ("vendor/**", "src/../vendor/b.c", True),
        ("vendor/", "vendor/b.c", True),
        ("./vendor", "vendor/b.c", True),
        ("**/*.{vue,svelte}", "App.svelte", True),
        ("app/[id]/*", "app/[id]/page.tsx", True),
        ("v[0-9].sql", "db/v1.sql", True),
        (".env*", ".env.local", True),
        ("/etc/**", "/etc/motd", True),
        ("~/.ssh/**", "~/.ssh/config", True),
        ("vendor/**", "myvendor/b.c", False),
        ("vendor/**", "src/vendor.c", False),
        ("vendor/**", "../other/vendor/b.c", False),
        ("shop/**", f"{ROOT}/a.py", False),
        ("src/*.js", "src/lib/a.js", False),
        ("*.js", "chart.js/README.md", False),
        (".env", ".env.example", False),
    ],
)
def test_a_glob_matches_from_the_root_or_below(glob, path, hits):
    assert bool(edit(path, "x", rule(paths=[glob]))) is hits


@pytest.mark.parametrize(
    "line",
    [
        "echo x > db/old/1.sql",
        "make &>> db/old/1.sql",
        "> db/old/1.sql",
        "cat <<EOF >'db/old/1.sql'\nx\nEOF",
        "echo x | sudo tee -a db/old/1.sql",
        "sed -i.bak -e s/a/b/ db/old/1.sql",
        "sed -i '' 's/a/b/' db/old/1.sql",
        "perl -pi -e 's/a/b/' db/old/1.sql",
        "cp new/1.sql db/old/",
        "cp -t db/old 1.sql",
        "git mv x.sql db/old/1.sql",
        "cd db && cd old && touch 1.sql",
        "(cd /tmp); touch db/old/1.sql",
        "cd db; bash -c 'truncate -s 0 old/1.sql'",
        "dd if=x of=db/old/1.sql",
        "curl localhost -o $PWD/db/old/1.sql",
        "git apply <<E\n--- a/db/old/1.sql\n+++ b/db/old/1.sql\n@@\n+x\nE",
        "patch db/old/1.sql fix.diff",
        """python -c "open('db/old/1.sql', 'w').write('')" """,
        "python - <<E\np = Path('db/old/1.sql')\np.write_text(p.read_text())\nE",
        "python - <<E\np='db/old/1.sql'\ns=open(p).read()\nopen(p,'w').write(s)\nE",
        "D=db/old; echo x >> $D/1.sql",
        'for f in a.sql db/old/1.sql; do sed -i s/a/b/ "$f"; done',
        "git checkout v1 -- db/old/1.sql",
    ],
)
def test_a_shell_write_hits_a_path(line):
    assert run(line, constraint(paths=["db/old/**"])) == ["db/old/1.sql"]


@pytest.mark.parametrize(
    "line",
    [
        "cat db/old/1.sql > /tmp/copy 2>&1",
        "sqlite3 x < db/old/1.sql",
        "sed -n 1p db/old/1.sql",
        "sed -i 's#db/old/a#b#' Makefile",
        "cp db/old/1.sql new.sql",
        "touch -r db/old/1.sql stamp",
        "echo 'x > db/old/1.sql'",
        "cd /tmp && touch db/old/1.sql",
        "git diff db/old && git add db/old/1.sql",
        "find db/old -name '*.sql'",
        "find . -name '*.pyc' -delete",
        """python -c "print(open('db/old/1.sql').read())" """,
        "python - <<E\np = 'db/old/1.sql'\np = p + '.x'\nopen(p, 'w')\nE",
        "f=db/old/1.sql; f=$(mktemp); echo x > $f",
        "git checkout -- db/old/1.sql && git restore db/old",
    ],
)
def test_reading_a_path_is_no_hit(line):
    assert run(line, rule(paths=["db/old/**"])) == []


@pytest.mark.parametrize(
    "line",
    [
        "rm db/old/1.sql",
        "git rm -r db/old",
        "rm -rf db",
        "mv db/old/1.sql /tmp/",
        "find db/old -name '*.sql' -delete",
    ],
)
def test_deleting_hits_a_rule_but_not_a_constraint(line):
    assert run(line, rule(paths=["db/old/*.sql"]))
    assert not run(line, constraint(paths=["db/old/*.sql"]))


def test_wildcards_and_links_are_followed(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old/1.sql").touch()
    (tmp_path / "alias").symlink_to("old")
    assert run("rm old/*", rule(paths=["*.sql"]), tmp_path) == ["old/1.sql"]
    assert edit("alias/2.sql", "x", rule(paths=["old/**"]), root=tmp_path) == ["old/2.sql"]


@pytest.mark.parametrize(
    ("line", "hits"),
    [
        ("rm -rf db", True),
        ("mv db old", True),
        ("rtk rm -r d*", True),
        ("rm -r {db,build}", True),
        ("sed -i s/a/b/ db/*/*.sql", True),
        ("find . -name '*.sql' -delete", True),
        ("find db -type f -exec sed -i s/a/b/ {} +", True),
        ("find db -name '*.sql' -print0 | xargs -0 rm", True),
        ("find db -type f -exec perl -pi -e s/a/b/ {} +", True),
        ("grep -rl a db/migrations | xargs sed -i s/a/b/", True),
        ("for f in db/*/*.sql; do rm $f; done", True),
        ("rsync -a --delete /tmp/new/ db/", True),
        ("ruff format db", True),
        ("ruff format . && black --check db/migrations", False),
        ("grep -rl a . | xargs rm", False),
        ("find db -name '*.sql' | xargs wc -l", False),
        ("mkdir -p db/migrations", False),
        ("rm -rf build node_modules .venv", False),
        ("find . -name '*.pyc' -delete", False),
        ("find . -type d -empty -delete", False),
        ("find . -name __pycache__ -exec rm -rf {} +", False),
        ("prettier --write .", False),
        ("cp -r db /tmp/copy", False),
    ],
)
def test_a_folder_or_a_glob_reaches_the_guarded_files_in_it(tmp_path, line, hits):
    for name in (
        "db/migrations/1.sql",
        "db/migrations/2.py",
        "db/migrations/__pycache__/a.pyc",
        "build/app.js",
        "node_modules/orm/migrations/1.js",
        ".venv/pyvenv.cfg",
        ".venv/orm/migrations/1.py",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert bool(run(line, rule(paths=["migrations/**"]), tmp_path)) is hits
