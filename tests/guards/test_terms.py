import pytest

from tests.guards.samples import constraint, edit, run


@pytest.mark.parametrize(
    ("term", "path", "added", "hits"),
    [
        ("redis", "a.py", "pool = makeRedisPool(REDIS_URL)", True),
        ("redis", "a.py", "url = 'x#y redis://h'", True),
        ("float", "a.go", "var x float64", True),
        ("localStorage", "a.js", "LOCAL_STORAGE.x", True),
        ("drop table", "a.py", 'run("""\nDROP  TABLE a\n""")', True),
        ("drop table", "a.py", 'run(\n  """drop table a"""\n)\n"""Prose."""', True),
        (".unwrap()", "a.rs", "fn f<'a>(x: &'a X) { x.unwrap() }", True),
        ("@ts-ignore", "a.ts", "// @ts-ignore it is wrong", True),
        ("eslint-disable", "a.ts", "/* eslint-disable no-x */", True),
        ("# type: ignore", "a.py", "x = y  # type: ignore[misc]", True),
        ("malloc", "a.c", "#define NEW malloc", True),
        ("支付宝", "a.go", 'name := "用支付宝付款"', True),
        ("redis", "a.py", "redistribute(ioredis, REDISTILL)", False),
        ("redis", "a.py", 'def f():\n    """Not redis."""\n    x = 1  # nor redis', False),
        ("redis", "a.ts", "/* no\n redis */ x() // redis", False),
        ("redis", "a.ts", " * was redis\n */", False),
        ("redis", "a.ts", "// @ts-ignore redis is gone", False),
        ("redis", "a.rs", "fn f<'a>() {} // redis", False),
        ("redis", "a.sql", "-- redis", False),
        ("redis", "a.html", "<p>It's <!-- redis --></p>", False),
        ("redis", "docs/why.md", "We dropped redis.", False),
        ("@ts-ignore", "a.ts", "// never write @ts-ignore here", False),
    ],
)
def test_terms_count_in_code_only(term, path, added, hits):
    assert bool(edit(path, added, constraint(terms=[term]))) is hits


def test_a_term_that_is_removed_or_kept_is_not_added():
    guard = constraint(terms=["redis"])
    assert edit("a.py", "x = {}", guard, removed="x = redis()") == []
    assert edit("a.py", "x = redis(2)", guard, removed="x = redis(1)") == []


@pytest.mark.parametrize(
    ("line", "hits"),
    [
        ("docker run -d redis:7", True),
        ("REDIS_URL=x ./serve", True),
        ("bash -c 'redis-server &'", True),
        ("psql <<E\ncreate extension redis_fdw\nE", True),
        ("echo 'x = Redis()' >> a.py", True),
        ("sed -i s/cache/redis/ a.py", True),
        ("sed -i s/redis/cache/ a.py", False),
        ("echo 'no redis' >> NOTES.md", False),
        ("bash -c 'grep -ri redis . | wc -l'", False),
        ("cat redis.conf; ls redis; git log -S redis; pip show redis", False),
        ("python -m pip uninstall -y redis; npm rm redis; sudo apt-get -y remove redis", False),
        ("git rm redis.py && git commit -m 'Drop redis'", False),
        ("mv redis.py cache.py", False),
        ("terraform state rm module.redis", False),
    ],
)
def test_terms_count_in_commands_that_act(line, hits):
    assert bool(run(line, constraint(terms=["redis"]))) is hits
