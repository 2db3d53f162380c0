"""The built-in rule that only a person lifts a rule: an agent that tries must ask."""

import re

from forestay.base.home import Home
from forestay.guards.model import Action, Boundary, Patterns
from forestay.guards.rule_files import IN_REPOSITORY

ID = "forestay"
# The tools that no editor runs unasked, and the operations behind the commands below.
_OPERATIONS = "amend_plan|reset_session|restore_archive|waive_rule|remove_project|move_project"
_COMMANDS = (
    r"^forestay (?:rules (?:--project[ =]\S+ |--json )*(?:edit|retire|waive)"
    r"|projects (?:remove|move)|uninstall)"
    r"(?: (?!--help|-h)|$)",
    rf"^forestay call (?:.* )?(?:{_OPERATIONS})(?: |$)",
)
DROPS_CONSTRAINTS = Boundary(
    ID, "Only the user drops a constraint. A new plan replaces the old one's", "", "rule", "ask"
)


def boundaries_for(action: Action, home: Home) -> list[Boundary]:
    """Return the rule if the call could hit it, so that other calls cost nothing more."""
    texts = [action.shell, action.cwd, *(change.path for change in action.changes)]
    if not any("forestay" in text or "rules.toml" in text for text in texts):
        return []
    own_file = re.sub(r"[*?\[\]{}\\]", r"\\\g<0>", str(home.rules_file))
    forbids = Patterns(paths=(IN_REPOSITORY, own_file), commands=_COMMANDS)
    return [Boundary(ID, "Only the user changes or lifts a rule", "", "rule", "ask", forbids)]
