import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forestay.base.limits import RESULT_CHARS
from forestay.base.text import compact_json
from forestay.features.search import scoring

TEXTS = {
    "cpp": "The native parser is written in C++ and built with make.",
    "c": "The old driver is plain C and nobody dares to touch it.",
    "rm": "Cleaned up with rm -rf build before the release.",
    "rf": "The RF module and the rm helper were renamed.",
    "path": "The traceback points at src/billing/vat_rates.py line 40.",
    "camel": "parseHTTPResponseHeader drops the last line.",
    "flag": "Pass --no-verify only on the mirror.",
    "forms": "We are migrating the connections to a pooled setup.",
    "accents": "Le résumé du café est prêt, sagte Søren in der Straße.",
    "japanese": "データベースの接続が切れる問題を調査しています。",
    "chinese": "发票使用SQLite数据库保存，猫也在。",
    "korean": "데이터베이스를 백업하고 서버를 재시작했습니다.",
    "thai": "เราต้องสำรองฐานข้อมูลก่อนย้ายเครื่อง",
    "thai news": "วันนี้มีข่าวดีเรื่องการทำงานของPostgres",
    "khmer": "យើងត្រូវការទិន្នន័យថ្មី",
    "hash": "Since 9f383aec77, sha256sum fails on the host at port 8080.",
    "why": "We chose integer cents because floats round badly.",
}


@pytest.fixture
async def search(app, repo):
    names = {}
    for name, content in TEXTS.items():
        names[(await app.call("context_add", repo, content=content))["message_id"]] = name

    async def search(query, **arguments):
        found = await app.call("context_search", repo, query=query, **arguments)
        return [names.get(hit["id"], hit) for hit in found["hits"]]

    return search


async def test_each_kind_of_query_finds_its_message_first(search):
    expected = {
        "C++": "cpp",
        "rm -rf": "rm",
        "src/billing/vat_rates.py": "path",
        "/home/dev/shop/src/billing/vat_rates.py": "path",
        "vatRates": "path",
        "response header": "camel",
        "parse_http_response_header": "camel",
        "--no-verify": "flag",
        "migrate connection": "forms",
        "migr": "forms",
        "What did we choose?": "why",
        "wrote": "cpp",
        "failures": "hash",
        "9f383ae": "hash",
        "sha256": "hash",
        "host:8080": "hash",
        "resume cafe": "accents",
        "CAFE\u0301": "accents",
        "soren": "accents",
        "strasse": "accents",
        "接続": "japanese",
        "データベース": "japanese",
        "数据库": "chinese",
        "猫": "chinese",
        "sqlite": "chinese",
        "서버": "korean",
        "백업": "korean",
        "ฐานข้อมูล": "thai",
        "ทำไมต้องย้ายเครื่องใหม่": "thai",
        "ข่าว": "thai news",
        "ทำงาน": "thai news",
        "postgres": "thai news",
        "ទិន្នន័យ": "khmer",
        "Why didn't we use floats for what's stored?": "why",
    }
    assert {query: (await search(query))[:1] for query in expected} == {
        query: [name] for query, name in expected.items()
    }


async def test_what_is_not_there_is_not_found(search, app, make_repo):
    assert await search("kubernetes") == []
    assert await search("vat_totals") == []
    assert await search("ข้าว") == []  # Only its tone mark differs from a word that is there.
    assert (await app.call("context_search", make_repo("other"), query="parser"))["hits"] == []


async def test_no_query_is_a_syntax_error(app, search):
    syntax = st.sampled_from(
        [*"\"'*^:(){}+-,.\\\0 ", "AND", "OR", "NOT", "NEAR(", "body:", "ﬁ", "½"]
    )
    queries = []

    @settings(max_examples=300)
    @given(st.lists(syntax | st.text(max_size=4), min_size=1).map("".join))
    def collect(query):
        queries.append(f"{query}.")

    collect()
    for query in queries:
        assert len(await search(query)) <= 10


async def test_every_kind_of_record_is_covered(app, repo):
    decision = {"question": "Queue?", "decision": "Use heron", "rationale": "r", "impact": "low"}
    await app.call("log_decision", repo, **decision)
    await app.call("append_scratchpad", repo, tag="idea", content="heron needs a broker")
    await app.call("create_handoff", repo, summary="s", brokenFeatures=[], nextSteps=["a\nheron"])
    await app.call("context_add", repo, content="Tried heron today")
    await app.call("context_checkpoint", repo, name="one", summary="heron works")

    hits = (await app.call("context_search", repo, query="heron"))["hits"]

    assert {(hit["kind"], hit["cut"]) for hit in hits} == {
        ("decision", False),
        ("note", False),
        ("handoff", False),
        ("checkpoint", False),
        ("message", True),
    }


@pytest.mark.parametrize("query", ["ssh port", "22"])
async def test_a_superseded_decision_is_labelled_and_follows_the_new_one(app, repo, query):
    common = {"question": "Which SSH port?", "rationale": "Policy", "impact": "low"}
    old = (await app.call("log_decision", repo, decision="SSH port 22", **common))["decisionId"]
    new = await app.call("log_decision", repo, decision="Use 2222", supersedes=old, **common)

    first, second = (await app.call("context_search", repo, query=query))["hits"]

    assert (first["id"], first["superseded_by"]) == (new["decisionId"], None)
    assert (second["id"], second["superseded_by"]) == (old, new["decisionId"])
    assert second["excerpt"].startswith("[superseded by")
    assert first["excerpt"] == "Which SSH port? · Use 2222 · Policy"


async def test_the_excerpt_is_where_the_words_meet(app, repo):
    filler = "Nothing to see on this line.\n" * 200
    content = f"A timeout.\n{filler}The réplica timed out: timeout while syncing.\n{filler}"
    await app.call("context_add", repo, content=content)

    (hit,) = (await app.call("context_search", repo, query="replicas timeouts"))["hits"]

    assert "The réplica timed out: timeout while syncing." in hit["excerpt"]
    assert len(hit["excerpt"]) < 250


async def test_a_session_can_be_searched_alone(app, repo):
    sessions = [(await app.call("context_session_id", repo, label=x))["session_id"] for x in "ab"]
    for number, session in enumerate(sessions * 2):
        await app.call("context_add", repo, content=f"walrus {number}", session_id=session)

    found = await app.call("context_search", repo, query="walrus", session_id=sessions[0])

    assert [hit["session_id"] for hit in found["hits"]] == [sessions[0]] * 2


async def test_an_old_message_with_all_the_words_beats_a_flood_with_one(app, repo, monkeypatch):
    monkeypatch.setattr(scoring, "MOST_SCORED", 8)
    old = await app.call("context_add", repo, content="the cache failed")
    for number in range(20):
        await app.call("context_add", repo, content=f"{('cache', 'failed')[number % 2]} {number}")

    found = await app.call("context_search", repo, query="failed cache")

    assert found["hits"][0]["id"] == old["message_id"]


async def test_the_command_takes_flags_as_words(app, repo, search):
    assert "rm -rf build" in (await app.cli("search", "rm", "-rf", cwd=repo)).stdout.split("\n")[1]


async def test_hits_that_json_makes_long_still_fit_a_result(app, repo):
    for number in range(25):
        await app.call("append_scratchpad", repo, tag=f"{number}", content="walrus " + "\x1b" * 300)

    found = await app.call("context_search", repo, query="walrus", limit=50)

    assert RESULT_CHARS / 2 < len(compact_json(found)) <= RESULT_CHARS
    assert (found["total"], found["next_cursor"]) == (25, len(found["hits"]))
