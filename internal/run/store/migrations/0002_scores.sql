-- A score names what it judged: a turn of a stored run, or content that is kept in evidence.

CREATE TABLE scores (
    id      TEXT PRIMARY KEY, -- sorts in the order of saving
    scorer  TEXT NOT NULL,
    run_id  TEXT REFERENCES runs (id) ON DELETE CASCADE,
    record  TEXT NOT NULL
);

CREATE INDEX scores_by_run ON scores (run_id) WHERE run_id IS NOT NULL;

-- Content is kept in parts, so that a video is never in memory whole.
CREATE TABLE evidence (
    sha256  TEXT NOT NULL,
    part    BIGINT NOT NULL,
    content BYTEA NOT NULL,
    PRIMARY KEY (sha256, part)
);
