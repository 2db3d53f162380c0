-- A session that was resumed in another editor, or forked, goes on in a new one.
ALTER TABLE sessions ADD COLUMN continues_id INTEGER REFERENCES sessions (id) ON DELETE SET NULL;
-- For a fork, the position of the last message that it shares with that session.
ALTER TABLE sessions ADD COLUMN forked_at INTEGER;
CREATE INDEX sessions_by_origin ON sessions (continues_id) WHERE continues_id IS NOT NULL;

-- Where the checkout stood when the session was last heard from.
ALTER TABLE sessions ADD COLUMN branch TEXT;
ALTER TABLE sessions ADD COLUMN commit_id TEXT;
