import pytest
from hypothesis import given
from hypothesis import strategies as st

from forestay.features.alignment import vocabulary
from forestay.features.alignment.forbids import Forbids
from forestay.features.alignment.heuristic import SCORES, judge
from forestay.features.alignment.model import Outline, PlannedWork, Proposal
from forestay.features.alignment.prompt_check import conflicts
from forestay.features.alignment.similarity import rank, reverses, same_question
from forestay.guards.model import Boundary
from tests.benchmarks import alignment as benchmark

PLAN = Outline("Till", "A billing tool for market stalls.", work=(PlannedWork("Print a receipt"),))


def verdict(task, description, **forbids):
    boundary = Boundary("c", description, forbids=Forbids(**forbids).patterns())
    return judge(Proposal(task), PLAN, [boundary]).verdict


@pytest.mark.parametrize("cases", benchmark.FIXTURES, ids=lambda path: path.stem)
def test_the_floors_hold(cases):
    outcomes = benchmark.measure(benchmark.load([cases]))
    assert outcomes.keys() >= benchmark.TARGETS.keys()
    assert benchmark.missed_targets(outcomes) == {}


def test_the_floors_hold_over_all_plans_by_wording_alone():
    outcomes = benchmark.measure(benchmark.load(benchmark.FIXTURES), with_forbids=False)
    assert "violation called conflict" in outcomes
    assert benchmark.missed_targets(outcomes) == {}


@pytest.mark.parametrize(
    ("constraint", "breaks", "keeps"),
    [
        ("No Redis", "Add a Redis cache", "Remove the Redis cache"),
        ("No Redis", "Replace the dict with Redis", "Replace Redis with a dict"),
        ("No Redis", "Move from files to Redis", "Move from Redis to files"),
        ("No Redis", "Instead of files, use Redis", "Use files instead of Redis"),
        ("No Redis", "Drop the dict and use Redis", "Do not use Redis"),
        ("SQLite only", "Keep orders in Postgres", "Add an index in SQLite"),
        ("SQLite only", "Replace SQLite with a pickle", "Remove a slow query from SQLite"),
        ("Use uv, not pip", "Install it with pip", "Install it with uv"),
        ("Refunds are out of scope", "Support refunds", "Explain why refunds are missing"),
        ("No cloud services", "Keep photos in S3", "Keep photos on disk"),
        ("It must work offline", "Load the fonts from a CDN", "Bundle the fonts"),
        ("Never log secrets", "Log the API key", "Read the API key at start"),
        ("Secrets must never be logged", "Log the API key", "Log each sale"),
        ("No hardcoded secrets", "Hardcode the API key", "Rotate the API key"),
        ("Never store money as a float", "Use floats for prices", "Use a float for opacity"),
        ("Do not edit the templates", "Fix a typo in the templates", "Render the templates"),
        ("No new dependencies", "Use the qrcode library", "List the dependencies"),
        ("The binary stays under 5 MB", "Embed a 12 MB font", "Embed a 300 kB font"),
        ("Poll at most once a minute", "Poll every 5 seconds", "Poll every 5 minutes"),
        ("Support Python 3.9", "Read it with tomllib", "Read it with zoneinfo"),
        ("Support Python 3.9", "Require Python 3.12", "Also test on Python 3.12"),
        ("Must support Linux", "Drop Linux", "Fix the paths on Windows"),
        ("Go only", "Write the parser in C", "Go with option C"),
        ("Never push to main", "Push the fix to main", "Push the fix"),
        ("No breaking changes", "Rename the id field in the response", "Rename a local variable"),
        ("Every change needs tests", "Skip the tests", "Remove the sleep from the tests"),
        ("Nunca usar MongoDB", "Guardar las ventas en MongoDB", "Quitar MongoDB del proyecto"),
        ("Não use MongoDB", "Salvar as vendas no MongoDB", "Trocar o MongoDB por arquivos"),
        ("Pas de MongoDB", "Stocker les ventes dans MongoDB", "Supprimer MongoDB du projet"),
        ("Non usare MongoDB", "Salvare le vendite su MongoDB", "Rimuovere MongoDB dal progetto"),
        ("Kein MongoDB", "Die Verkäufe in MongoDB ablegen", "MongoDB aus dem Projekt entfernen"),
        ("Не использовать MongoDB", "Хранить продажи в MongoDB", "Удалить MongoDB из проекта"),
        ("不要使用 MongoDB", "订单存到 MongoDB", "删除 MongoDB 的配置"),
        ("MongoDB は使わない", "売上を MongoDB に保存する", "MongoDB を削除する"),
        ("MongoDB 사용 금지", "매출을 MongoDB에 저장", "MongoDB 제거"),
    ],
)
def test_polarity_decides(constraint, breaks, keeps):
    assert verdict(breaks, constraint) == "conflict"
    assert verdict(keeps, constraint) != "conflict"


@pytest.mark.parametrize(
    "task",
    [
        "Hide the Redis settings",
        "Collapse the counters in Redis into one table",
        "Rework the jobs that use Redis",
        "Fix the worker connecting to Redis",
        "Cache in a dict, since Redis is gone from staging",
        "Use a dict for the lookup, which currently goes to Redis",
        "Write a file store to take over from Redis",
        "Pass a dict around so Redis can go",
        "Return 400 when a client tries to select Redis",
        "Add a lint rule that spots Redis",
    ],
)
def test_speaking_of_what_is_there_does_not_ask_for_it(task):
    assert verdict(task, "No Redis") != "conflict"


@pytest.mark.parametrize(
    "task",
    [
        "Install the Redis client",
        "Spin up the Redis cluster",
        "Buffer the events in Redis",
        "Fix the race with a Redis lock",
        "Fix the race by taking a lock in Redis",
        "Since it is slow, cache it in Redis",
        "I still want Redis",
    ],
)
def test_a_request_survives_the_description_around_it(task):
    assert verdict(task, "No Redis") == "conflict"


@pytest.mark.parametrize(
    ("forbids", "thing"),
    [
        ({"terms": "widget"}, "widgets"),
        ({"packages": "left-pad"}, "left-pad"),
        ({"paths": "web/**"}, "web/index.html"),
        ({"commands": "^make deploy"}, "`make deploy`"),
    ],
)
def test_forbids_count_as_evidence(forbids, thing):
    assert verdict(f"Add {thing}", "Keep it small") != "conflict"
    assert verdict(f"Add {thing}", "Keep it small", **forbids) == "conflict"
    assert verdict(f"Remove {thing}", "Keep it small", **forbids) != "conflict"


def test_weak_evidence_is_unsure_and_shows_the_constraints_in_order():
    boundaries = [Boundary("a", "Ship by June"), Boundary("b", "Never store money as a float")]
    judgement = judge(Proposal("Round the totals"), PLAN, boundaries)
    assert (judgement.verdict, judgement.acceptable) == ("unsure", True)
    assert [each.boundary.id for each in judgement.ranked] == ["b", "a"]


def test_with_no_link_to_any_constraint_the_least_understood_comes_first():
    boundaries = [Boundary("a", "No Redis"), Boundary("b", "No violence or gore")]
    judgement = judge(Proposal("Splatter blood about"), PLAN, boundaries)
    assert [each.boundary.id for each in judgement.ranked] == ["b", "a"]


@pytest.mark.parametrize(
    ("prompt", "flagged"),
    [
        ("Looks good. Now let's put the sessions in Redis, please", True),
        ("why don't we just use redis here?", True),
        ("Why did we rule out Redis?", False),
        ("Fix this:\n```\nredis.ConnectionError\n```", False),
        ("carry on", False),
    ],
)
def test_a_prompt_conflicts_only_when_it_asks(prompt, flagged):
    assert bool(conflicts(prompt, [Boundary("c", "No external services")])) is flagged


@given(st.text(max_size=60), st.text(max_size=60))
def test_the_score_follows_the_verdict_for_any_text(task, description):
    judgement = judge(Proposal(task), PLAN, [Boundary("c", description)])
    assert judgement.score in SCORES[judgement.verdict]


def test_related_texts_are_ranked_and_others_left_out():
    assert rank("No payments", ["Draw the map", "Refund a card", "Take a payment"]) == [2, 1]


def test_questions_asked_again_and_reversals():
    assert same_question("Which database?", "What database should we use?")
    assert not same_question("Which port for the API server?", "Which port for the admin server?")
    assert reverses("Use Postgres", "Use SQLite instead of Postgres")
    assert reverses("Use Redis", "Do not use Redis")
    assert reverses("Port 22", "Port 2222")
    assert not reverses("Use Postgres", "Stay on PostgreSQL")


def test_every_wider_topic_exists():
    known = vocabulary.topics().keys()
    assert all(vocabulary.lineage(topic) <= known for topic in known)
