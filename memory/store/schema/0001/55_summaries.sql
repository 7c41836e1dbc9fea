-- A summary quotes its originals, so deleting one of them withdraws it. The others leave the
-- archive, and the next consolidation folds them again.
CREATE TRIGGER summary_withdrawn AFTER DELETE ON memory_link
WHEN old.kind = 'summarizes' AND NOT EXISTS (SELECT 1 FROM memory WHERE id = old.target_id) BEGIN
    UPDATE memory SET
        content = 'This summary was withdrawn, because one of its memories was forgotten.',
        entity_id = NULL, fingerprint = 0, word_count = 0, type = NULL, gist = NULL,
        archived_at = unixepoch('subsec'), updated_at = unixepoch('subsec')
    WHERE id = old.memory_id;
    DELETE FROM memory_words WHERE rowid = old.memory_id;
    UPDATE memory SET archived_at = NULL WHERE id IN (
        SELECT target_id FROM memory_link WHERE memory_id = old.memory_id AND kind = old.kind
    );
    DELETE FROM memory_link WHERE memory_id = old.memory_id AND kind = old.kind;
END;
