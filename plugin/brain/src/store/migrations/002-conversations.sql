-- Format 2. `messages.trusted` may also be 2: a reply whose runtime hides what it read.

-- What went before a prompt, for as long as the model still sees that turn.
CREATE TABLE anchors (
    id           INTEGER PRIMARY KEY,
    -- A hash of the agent, the audience and the session.
    conversation INTEGER NOT NULL,
    time         INTEGER NOT NULL,
    -- A hash of the prompt's first words.
    prompt       INTEGER NOT NULL,
    beliefs      TEXT NOT NULL,
    layout       TEXT NOT NULL,
    text         TEXT NOT NULL
) STRICT;
CREATE INDEX anchors_by_conversation ON anchors (conversation, time);

-- The messages that an anchor rests on, and the turn that it went before.
CREATE TABLE anchor_sources (
    source INTEGER NOT NULL,
    anchor INTEGER NOT NULL REFERENCES anchors ON DELETE CASCADE,
    PRIMARY KEY (source, anchor)
) STRICT, WITHOUT ROWID;
CREATE INDEX anchor_sources_by_anchor ON anchor_sources (anchor);

CREATE TRIGGER anchor_source_removed AFTER DELETE ON messages BEGIN
    DELETE FROM anchors WHERE id IN (SELECT anchor FROM anchor_sources WHERE source IN (old.id, old.turn));
END;

-- These are now kept for each agent.
DELETE FROM ledger WHERE key IN ('review-backoff', 'review-failure', 'review-lease');

CREATE INDEX evidence_by_origin ON evidence (origin);

-- A fact that the grammar did not find in its own quote was built from the one that it replaced.
INSERT OR IGNORE INTO links
    SELECT from_fact, to_fact, added.value, strength, inferred, evidence
    FROM links JOIN facts ON facts.id = from_fact, json_each('["amends", "corrects"]') AS added
    WHERE relation = 'supersedes' AND basis = 'extracted' AND instr(quote, text) = 0;

CREATE INDEX origins_by_audience ON origins (channel || ':' || iif(chat = '', sender, chat));

-- More kinds of secret are known now.
INSERT INTO ledger SELECT 'mask-due', 'true' WHERE EXISTS (SELECT 1 FROM messages);
