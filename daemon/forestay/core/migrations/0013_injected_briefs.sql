-- Each brief as a hook really injected it.
CREATE TABLE injected_briefs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    session_id INTEGER NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    receipt_id INTEGER REFERENCES receipts (id) ON DELETE SET NULL,
    at REAL NOT NULL,
    text TEXT NOT NULL
) STRICT;
CREATE INDEX injected_briefs_by_project ON injected_briefs (project_id, at);
CREATE INDEX injected_briefs_by_session ON injected_briefs (session_id);
CREATE INDEX injected_briefs_by_receipt ON injected_briefs (receipt_id) WHERE receipt_id IS NOT NULL;

-- A receipt goes on counting the dropped items whose text has been erased.
ALTER TABLE receipts ADD COLUMN withheld INTEGER NOT NULL DEFAULT 0;
CREATE TRIGGER dropped_item_erased AFTER DELETE ON dropped_items BEGIN
    UPDATE receipts SET withheld = withheld + 1 WHERE id = old.receipt_id;
END;

-- The call that made a hit: the editor's id for it, or else a digest of its text.
ALTER TABLE guard_hits ADD COLUMN call_mark TEXT;
