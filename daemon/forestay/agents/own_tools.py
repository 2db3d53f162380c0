"""The names of Forestay's own MCP tools, by whether an editor should ask before it runs one."""

# These always ask first, because an agent must not lift its own rules unseen.
DESTRUCTIVE_TOOLS = ("amend_plan", "reset_session", "restore_archive")

# These run unasked. A wildcard would also approve a destructive tool that is added later.
# A test keeps both lists in step with the catalog.
EVERYDAY_TOOLS = (
    "add_constraint",
    "add_rule",
    "append_scratchpad",
    "check_alignment",
    "context_add",
    "context_checkpoint",
    "context_get",
    "context_mark",
    "context_prune",
    "context_restore",
    "context_resume",
    "context_search",
    "context_session_id",
    "context_status",
    "create_handoff",
    "get_current_focus",
    "init_master_plan",
    "initialize_master_plan",
    "list_archives",
    "list_projects",
    "log_decision",
    "read_handoff",
    "read_rules",
    "read_scratchpad",
    "review_decisions",
    "update_progress",
    "validate_scope",
)
