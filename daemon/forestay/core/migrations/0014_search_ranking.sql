-- An entry's row in the index is now its id with a tier in bits 32 to 35, which says who spoke and
-- at what length. Every entry is indexed again, in the background.
INSERT INTO search_index (search_index) VALUES ('delete-all');
UPDATE search_entries SET extra = NULL;
ALTER TABLE search_entries ADD COLUMN tier INTEGER NOT NULL DEFAULT 0;
ALTER TABLE search_entries ADD COLUMN digest INTEGER;  -- of its text, to find repeats

DROP TRIGGER search_unindex;
CREATE TRIGGER search_unindex AFTER DELETE ON search_entries WHEN old.extra IS NOT NULL BEGIN
    INSERT INTO search_index (search_index, rowid, body, extra)
    VALUES ('delete', old.id | (old.tier << 32), old.body, old.extra);
END;

-- For search by meaning: one vector for each passage of prose. Tiers below 4 are tools' text.
ALTER TABLE search_entries ADD COLUMN embedded INTEGER NOT NULL DEFAULT 0;
CREATE INDEX search_unembedded ON search_entries (id) WHERE tier >= 4 AND NOT embedded;

CREATE TABLE search_vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    entry INTEGER NOT NULL REFERENCES search_entries (id) ON DELETE CASCADE,
    start INTEGER NOT NULL,
    length INTEGER NOT NULL,
    signs BLOB NOT NULL,  -- one bit for each dimension
    vector BLOB NOT NULL  -- one signed byte for each dimension
) STRICT;
CREATE INDEX search_vectors_by_entry ON search_vectors (entry);

-- The model that made the vectors. At most one row.
CREATE TABLE search_model (fingerprint TEXT NOT NULL) STRICT;

-- A plan is one JSON document. This table follows it with a row for the plan and each milestone.
CREATE TABLE plan_texts (
    seq INTEGER PRIMARY KEY,
    project_id INTEGER NOT NULL,
    plan_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    text TEXT NOT NULL,
    created_at REAL NOT NULL,
    FOREIGN KEY (project_id, plan_id) REFERENCES plans (project_id, id) ON DELETE CASCADE
) STRICT;
CREATE INDEX plan_texts_by_plan ON plan_texts (project_id, plan_id);

CREATE VIEW plan_texts_due AS
SELECT project_id, plans.id AS plan_id, 'plan' AS kind, plans.id AS id, (
    SELECT group_concat(atom, char(10)) FROM json_tree(document)
    WHERE type = 'text' AND atom != '' AND fullkey NOT LIKE '%.milestones[%' AND (
        key IN ('name', 'vision', 'objective')
        OR path LIKE '%.successCriteria' OR path LIKE '%.deliverables')
) AS text, json_extract(document, '$.createdAt') AS at
FROM plans
UNION ALL
SELECT project_id, plans.id, 'milestone', json_extract(milestone.value, '$.id'), (
    SELECT group_concat(atom, char(10)) FROM json_tree(milestone.value)
    WHERE type = 'text'
        AND (key = 'description' OR path IN ('$.acceptanceCriteria', '$.blockers', '$.notes'))
), coalesce(json_extract(milestone.value, '$.updatedAt'), json_extract(document, '$.createdAt'))
FROM plans, json_each(document, '$.phases') phase, json_each(phase.value, '$.milestones') milestone;

CREATE TRIGGER plan_texts_changed AFTER UPDATE OF document ON plans BEGIN
    DELETE FROM plan_texts WHERE project_id = new.project_id AND plan_id = new.id
        AND (id, text) NOT IN (
            SELECT id, ifnull(text, '') FROM plan_texts_due
            WHERE project_id = new.project_id AND plan_id = new.id);
    INSERT INTO plan_texts (project_id, plan_id, kind, id, text, created_at)
    SELECT project_id, plan_id, kind, id, ifnull(text, ''), ifnull(strftime('%s', at), 0)
    FROM plan_texts_due WHERE project_id = new.project_id AND plan_id = new.id AND id NOT IN (
        SELECT id FROM plan_texts WHERE project_id = new.project_id AND plan_id = new.id);
END;

CREATE TRIGGER plan_texts_added AFTER INSERT ON plans BEGIN
    UPDATE plans SET document = document WHERE rowid = new.rowid;
END;

UPDATE plans SET document = document;
