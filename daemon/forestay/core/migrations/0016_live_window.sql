-- What stands in for a tool result in the editor's window, for as long as the result is cut.
CREATE TABLE window_notes (
    message_id INTEGER PRIMARY KEY REFERENCES messages (id) ON DELETE CASCADE,
    session_id INTEGER NOT NULL,
    note TEXT NOT NULL
) STRICT;

CREATE INDEX window_notes_by_session ON window_notes (session_id);

-- What Forestay has added to the window, so that a restarted editor sends the same bytes.
CREATE TABLE window_texts (
    session_id INTEGER NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    turn TEXT NOT NULL,  -- empty for the system prompt
    text TEXT NOT NULL,
    PRIMARY KEY (session_id, turn)
) STRICT;

-- Each run of an editor reports its own running total, so a repeated report adds nothing.
CREATE TABLE window_savings (
    project_id INTEGER NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    run TEXT NOT NULL,
    tokens INTEGER NOT NULL,
    PRIMARY KEY (project_id, run)
) STRICT, WITHOUT ROWID;
