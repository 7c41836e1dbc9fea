-- How far each transcript has been read. It is written in one transaction with what was captured.
CREATE TABLE transcript (
    path BLOB PRIMARY KEY,
    bookmark TEXT NOT NULL  -- JSON; it points to places in the file and holds none of its text
) WITHOUT ROWID;
