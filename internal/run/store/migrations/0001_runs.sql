-- Records are JSON. The other columns repeat what queries need, so that they decode no trace.

CREATE TABLE runs (
    id       TEXT PRIMARY KEY,
    started  BIGINT NOT NULL, -- microseconds since 1970
    record   TEXT NOT NULL,
    settings TEXT
);

CREATE INDEX runs_by_start ON runs (started, id);

CREATE TABLE results (
    run_id        TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    trial_key     TEXT NOT NULL,
    plan_order    BIGINT NOT NULL,
    status        TEXT NOT NULL,
    reason        TEXT NOT NULL,
    finding       TEXT,
    requests      BIGINT NOT NULL,
    input_tokens  BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    record        TEXT NOT NULL,
    PRIMARY KEY (run_id, trial_key)
);

CREATE INDEX results_in_order ON results (run_id, plan_order, trial_key, status);

CREATE INDEX results_by_finding ON results (finding, run_id) WHERE finding IS NOT NULL;
