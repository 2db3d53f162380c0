-- An entry's id becomes project << 42 | kind << 36 | the row's id, which leaves room for 64 kinds.
-- Messages are kind 0, so their entries stay as they are. The daemon writes the other kinds'
-- triggers from their declarations when it starts, and then indexes their rows again.
DROP TRIGGER search_decision_added;
DROP TRIGGER search_decision_removed;
DROP TRIGGER search_note_added;
DROP TRIGGER search_note_removed;
DROP TRIGGER search_handoff_added;
DROP TRIGGER search_handoff_removed;

DELETE FROM search_entries WHERE (id >> 40) & 3 != 0;
