"""Declares plans, rules and decisions as stored kinds."""

from forestay.core.kinds import Index, Records, StoredKind, record_list
from forestay.features.plan import lifecycle, records
from forestay.features.plan.model import Decision, Rule
from forestay.features.plan.store import boundaries, decisions

PLAN = StoredKind(
    "plan",
    tables=("plans", "plan_texts", "claims", "archives", "plan_changes"),
    search=Index(4, "plan_texts", text="text", fields={"kind": "kind"}),
    export=Records(records.Records, records.dump, records.load),
)

_WITH_REASON = "description || iif(rationale = '', '', char(10) || rationale)"

# It is exported with its plan.
CONSTRAINT = StoredKind("constraint", ("constraints",), Index(5, "constraints", _WITH_REASON))

RULE = StoredKind(
    "rule",
    tables=("rules", "waivers"),
    search=Index(6, "rules", _WITH_REASON, fields={"source": "'project'"}),
    export=record_list("rules", Rule, boundaries.project_rules, records.add_boundary),
)

DECISION = StoredKind(
    "decision",
    tables=("decisions",),
    search=Index(
        1,
        "decisions",
        text="question || char(10) || decision || char(10) || rationale"
        " || ifnull(char(10) || context, '')",
        fields={"superseded_by": "superseded_by"},
    ),
    export=record_list(
        "decisions", Decision, lambda scope: list(decisions.listed(scope))[::-1], decisions.add
    ),
    erase=lifecycle.erase_decision,
)

# Its files travel by themselves, so it is not exported.
FILE_RULE = StoredKind(
    "file rule",
    tables=("file_rules",),
    search=Index(7, "file_rules", _WITH_REASON, fields={"kind": "'rule'", "source": "source"}),
)
