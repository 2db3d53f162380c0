ALTER TABLE rules ADD COLUMN within TEXT;  -- JSON list
ALTER TABLE rules ADD COLUMN requires TEXT;  -- JSON

-- The last good rules of each checkout's rules.toml, and of the user's own as it holds there.
CREATE TABLE file_rules (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    checkout_id INTEGER NOT NULL REFERENCES checkouts (id) ON DELETE CASCADE,
    source TEXT NOT NULL CHECK (source IN ('repository', 'user')),
    id TEXT NOT NULL,
    description TEXT NOT NULL,
    rationale TEXT NOT NULL,
    rule TEXT NOT NULL,  -- JSON, whole
    created_at REAL NOT NULL
) STRICT;

CREATE INDEX file_rules_by_checkout ON file_rules (checkout_id, source);

CREATE TABLE waivers (
    project_id INTEGER NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    rule_id TEXT NOT NULL,
    until REAL NOT NULL,
    PRIMARY KEY (project_id, rule_id)
) STRICT, WITHOUT ROWID;

-- Events and messages that were lost, and tool calls that went unchecked.
CREATE TABLE losses (
    kind TEXT NOT NULL,
    cause TEXT NOT NULL,
    at REAL NOT NULL,
    number INTEGER NOT NULL,
    PRIMARY KEY (kind, cause)
) STRICT, WITHOUT ROWID;

-- The size cap takes what was said first, whenever it was imported.
CREATE INDEX messages_by_time ON messages (ts) WHERE source_key IS NOT NULL AND status != 'keep';

-- What tells a repository from an unrelated one at the same path: its first commits and origin.
ALTER TABLE projects ADD COLUMN ancestry TEXT NOT NULL DEFAULT '';
