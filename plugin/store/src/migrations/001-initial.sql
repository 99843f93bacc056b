-- Format 1. Times are milliseconds since 1970. Message and fact ids are 56-bit hashes.
PRAGMA application_id = 0x43535759;

-- Memory

-- No channel: local. A channel and no chat: a direct chat.
CREATE TABLE origins (
    id      INTEGER PRIMARY KEY,
    agent   TEXT NOT NULL,
    channel TEXT NOT NULL,
    chat    TEXT NOT NULL,
    sender  TEXT NOT NULL,
    UNIQUE (agent, channel, chat, sender)
) STRICT;

CREATE TABLE messages (
    seq       INTEGER PRIMARY KEY AUTOINCREMENT,
    id        INTEGER NOT NULL UNIQUE,
    origin    INTEGER NOT NULL REFERENCES origins,
    project   TEXT,
    session   TEXT NOT NULL,
    turn      INTEGER NOT NULL,
    time      INTEGER NOT NULL,
    role      TEXT NOT NULL,
    speaker   TEXT NOT NULL,
    trusted   INTEGER NOT NULL,
    source    TEXT NOT NULL,
    source_id TEXT,
    digest    INTEGER NOT NULL,
    text      TEXT NOT NULL
) STRICT;
CREATE INDEX messages_by_time ON messages (origin, time);
CREATE INDEX messages_by_turn ON messages (turn);
CREATE INDEX messages_by_digest ON messages (digest, time);
CREATE INDEX messages_by_source ON messages (source, source_id);

CREATE TABLE facts (
    seq          INTEGER PRIMARY KEY,
    id           INTEGER NOT NULL UNIQUE,
    kind         TEXT NOT NULL,
    status       TEXT NOT NULL,
    basis        TEXT NOT NULL,
    verdict      TEXT,
    pinned       INTEGER NOT NULL,
    role         TEXT NOT NULL,
    speaker      TEXT NOT NULL,
    sender       TEXT NOT NULL,
    project      TEXT,
    text         TEXT NOT NULL,
    quote        TEXT NOT NULL,
    period       TEXT,
    cause        TEXT,
    effect       TEXT,
    intent       TEXT,
    key          TEXT,
    value        TEXT,
    subject_kind TEXT,
    subject      TEXT,
    tags         TEXT NOT NULL,
    confidence   REAL NOT NULL
) STRICT;

-- A fact's origins are those of its evidence, copied here so that facts load without their messages.
CREATE TABLE evidence (
    fact    INTEGER NOT NULL REFERENCES facts (id) ON DELETE CASCADE,
    message INTEGER NOT NULL REFERENCES messages (id),
    origin  INTEGER NOT NULL,
    time    INTEGER NOT NULL,
    PRIMARY KEY (fact, message)
) STRICT, WITHOUT ROWID;
CREATE INDEX evidence_by_message ON evidence (message);

CREATE TABLE links (
    from_fact INTEGER NOT NULL REFERENCES facts (id) ON DELETE CASCADE,
    to_fact   INTEGER NOT NULL REFERENCES facts (id) ON DELETE CASCADE,
    relation  TEXT NOT NULL,
    strength  REAL NOT NULL,
    inferred  INTEGER NOT NULL,
    evidence  INTEGER NOT NULL REFERENCES messages (id) ON DELETE CASCADE,
    PRIMARY KEY (from_fact, to_fact, relation)
) STRICT, WITHOUT ROWID;
CREATE INDEX links_by_target ON links (to_fact);
CREATE INDEX links_by_evidence ON links (evidence);

-- Bookkeeping

CREATE TABLE forgotten (
    id     INTEGER PRIMARY KEY,
    digest INTEGER NOT NULL,
    time   INTEGER NOT NULL,
    turn   INTEGER NOT NULL
) STRICT;
CREATE INDEX forgotten_by_digest ON forgotten (digest);
CREATE INDEX forgotten_by_turn ON forgotten (turn);

CREATE TABLE uses (
    message INTEGER PRIMARY KEY REFERENCES messages (id) ON DELETE CASCADE,
    time    INTEGER NOT NULL
) STRICT;

-- Small JSON values: spending, schedules, leased jobs. Never the text of a message.
CREATE TABLE ledger (
    key   TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- Work to do. An item with no due time waits until someone asks for it.
CREATE TABLE backlog (
    stage    TEXT NOT NULL,
    item     INTEGER NOT NULL,
    due      INTEGER,
    attempts INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (stage, item)
) STRICT, WITHOUT ROWID;

-- Derived, and rebuilt on demand

-- A stretch of a message's text in bytes, or the wording of a fact that differs from its message.
CREATE TABLE parts (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    message INTEGER NOT NULL REFERENCES messages (id) ON DELETE CASCADE,
    fact    INTEGER REFERENCES facts (id) ON DELETE CASCADE,
    start   INTEGER NOT NULL,
    end     INTEGER NOT NULL,
    terms   BLOB NOT NULL
) STRICT;
CREATE INDEX parts_by_message ON parts (message);
CREATE INDEX parts_by_fact ON parts (fact) WHERE fact IS NOT NULL;

CREATE TABLE vectors (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    part     INTEGER NOT NULL UNIQUE REFERENCES parts ON DELETE CASCADE,
    model    INTEGER NOT NULL,
    readable REAL NOT NULL,
    vector   BLOB NOT NULL
) STRICT;

-- The sign bits of each telling token. Apart from the vectors, since only reranking reads them.
CREATE TABLE token_codes (
    vector INTEGER PRIMARY KEY REFERENCES vectors ON DELETE CASCADE,
    codes  BLOB NOT NULL
) STRICT;

-- Lets every process keep its in-memory index current.
CREATE TABLE changes (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    message INTEGER,
    fact    INTEGER
) STRICT;

CREATE TRIGGER changes_trimmed AFTER INSERT ON changes WHEN new.seq % 1000 = 0 BEGIN
    DELETE FROM changes WHERE seq < new.seq - 30000;
END;
CREATE TRIGGER message_removed AFTER DELETE ON messages BEGIN
    DELETE FROM backlog WHERE stage IN ('extract', 'review') AND item = old.seq;
END;
CREATE TRIGGER part_added AFTER INSERT ON parts BEGIN
    INSERT INTO changes (message) VALUES (new.message);
END;
CREATE TRIGGER part_removed AFTER DELETE ON parts BEGIN
    INSERT INTO changes (message) VALUES (old.message);
    DELETE FROM backlog WHERE stage = 'embed' AND item = old.id;
END;
CREATE TRIGGER vector_added AFTER INSERT ON vectors BEGIN
    INSERT INTO changes (message) SELECT message FROM parts WHERE id = new.part;
END;
CREATE TRIGGER fact_added AFTER INSERT ON facts BEGIN
    INSERT INTO changes (fact) VALUES (new.id);
END;
CREATE TRIGGER fact_changed AFTER UPDATE ON facts BEGIN
    INSERT INTO changes (fact) VALUES (new.id);
END;
CREATE TRIGGER fact_removed AFTER DELETE ON facts BEGIN
    INSERT INTO changes (fact) VALUES (old.id);
    DELETE FROM backlog WHERE stage IN ('dream', 'rewrite') AND item = old.id;
END;
CREATE TRIGGER link_added AFTER INSERT ON links BEGIN
    INSERT INTO changes (fact) VALUES (new.from_fact);
END;
CREATE TRIGGER link_removed AFTER DELETE ON links BEGIN
    INSERT INTO changes (fact) VALUES (old.from_fact);
END;
