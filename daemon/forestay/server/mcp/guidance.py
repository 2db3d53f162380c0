"""The server's instructions for agents, and the prompts that a person can pick."""

from typing import NamedTuple

# Codex shows only the first 250 characters of the first line.
INSTRUCTIONS = """\
Call get_current_focus at the start of a session and after any compaction: it gives back this \
project's plan, rules, decisions and current task.
Record choices with log_decision, the user's standing instructions with add_rule, and milestones \
with update_progress. Call check_alignment before work that the plan does not name, and \
create_handoff before you stop. If a tool asks for `project`, pass the absolute path of the folder \
that you work in."""


class Prompt(NamedTuple):
    description: str
    text: str
    argument: str
    argument_description: str


PROMPTS = {
    "resume": Prompt(
        "Pick up this project where it was left.",
        "Call get_current_focus. Tell me in a few lines where the work stands, which constraints "
        "and rules apply, and what you will do next. Then carry on with it.",
        "focus",
        "What to work on, if not the current milestone",
    ),
    "plan": Prompt(
        "Make a plan for this project, with constraints that every editor enforces.",
        "Call get_current_focus to see whether a plan exists: a new one replaces it. Ask me what "
        "you cannot learn from the repository about the goal, the users and what is out of scope. "
        "Then call initialize_master_plan with a one-sentence vision, success criteria, and phases "
        "whose milestones have acceptance criteria that can be checked.\n\n"
        "Record only constraints that I stated. Give each a `forbids` wherever a tool call could "
        'break it. For "SQLite only, no database server" that is {"packages": ["psycopg", "pg", '
        '"mysql2"], "commands": ["^(psql|mysql)\\\\b"], "terms": ["postgres"], "paths": '
        '["postgresql.conf"]}. Show me the plan when it is stored.',
        "goal",
        "What the project should achieve",
    ),
    "handoff": Prompt(
        "Leave a handoff for the next session or another editor.",
        "Bring the milestones up to date with update_progress, and record any choice not yet "
        "logged with log_decision. Then call create_handoff: what was done, what is broken and how "
        "it shows, and next steps that someone with no memory of this conversation could follow.",
        "note",
        "Anything that the handoff must mention",
    ),
}
