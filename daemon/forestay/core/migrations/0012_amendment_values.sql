-- The fields that an amendment changed, as JSON objects. An addition has no values before it, and
-- a retirement none after.
ALTER TABLE plan_changes ADD COLUMN values_before TEXT;
ALTER TABLE plan_changes ADD COLUMN values_after TEXT;

-- The folder whose plan this was: the project's, or a worktree that had its own.
ALTER TABLE archives ADD COLUMN checkout TEXT;
