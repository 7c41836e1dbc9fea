-- A project is a repository; `uid` names it in exports, where row ids mean nothing.
CREATE TABLE project (
    id INTEGER PRIMARY KEY,
    uid TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL
);

-- Each clone or plain folder in which a project has been written to.
CREATE TABLE clone (
    id INTEGER PRIMARY KEY,
    project_id INTEGER NOT NULL REFERENCES project (id),
    root TEXT NOT NULL,
    common_dir TEXT NOT NULL,  -- empty outside git
    birthmark TEXT NOT NULL,
    upstreams TEXT NOT NULL,  -- one per line
    first_commit TEXT NOT NULL
);
