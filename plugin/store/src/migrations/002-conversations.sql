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

-- Each row is what one operation did to one fact. It holds ids, and never words.
CREATE TABLE log (
    seq       INTEGER PRIMARY KEY,
    number    INTEGER NOT NULL,
    time      INTEGER NOT NULL,
    author    TEXT NOT NULL,
    operation TEXT NOT NULL,
    evidence  INTEGER REFERENCES messages (id) ON DELETE CASCADE,
    fact      INTEGER NOT NULL,
    other     INTEGER,
    effect    TEXT NOT NULL
) STRICT;
CREATE INDEX log_by_evidence ON log (evidence);
CREATE INDEX log_by_fact ON log (fact);
CREATE INDEX log_by_other ON log (other) WHERE other IS NOT NULL;

CREATE TABLE summaries (
    id           INTEGER PRIMARY KEY,
    theme        TEXT NOT NULL,
    title        TEXT,
    subject_kind TEXT,
    subject      TEXT,
    text         TEXT NOT NULL,
    is_reworded  INTEGER NOT NULL,
    is_approved  INTEGER NOT NULL
) STRICT;

CREATE TABLE covers (
    summary INTEGER NOT NULL REFERENCES summaries ON DELETE CASCADE,
    fact    INTEGER NOT NULL,
    PRIMARY KEY (summary, fact)
) STRICT, WITHOUT ROWID;
CREATE INDEX covers_by_fact ON covers (fact);

-- Format 1 kept summaries among the facts, and a fact beside each message that reports the agent's state.
INSERT INTO summaries
SELECT id, key, tags ->> 0, subject_kind, subject, text, basis = 'inferred', verdict IS NOT NULL
FROM facts WHERE kind = 'summary' AND status = 'current' AND key IS NOT NULL;
INSERT INTO covers
SELECT from_fact, to_fact FROM links WHERE relation = 'relates' AND from_fact IN (SELECT id FROM summaries);
DELETE FROM summaries WHERE id NOT IN (SELECT summary FROM covers);

DROP TRIGGER fact_removed;
DELETE FROM backlog WHERE stage = 'rewrite' AND item NOT IN (SELECT id FROM summaries);
DELETE FROM links WHERE EXISTS (SELECT 1 FROM facts WHERE id IN (from_fact, to_fact) AND kind IN ('summary', 'state'));
DELETE FROM evidence WHERE fact IN (SELECT id FROM facts WHERE kind IN ('summary', 'state'));
DELETE FROM facts WHERE kind IN ('summary', 'state');

-- A summary goes with any fact that it covers, and the next dream summarises the others again.
CREATE TRIGGER fact_removed AFTER DELETE ON facts BEGIN
    INSERT INTO changes (fact) VALUES (old.id);
    INSERT OR IGNORE INTO backlog (stage, item, due)
    SELECT 'dream', others.fact, 0 FROM covers own JOIN covers others USING (summary) WHERE own.fact = old.id;
    DELETE FROM backlog WHERE stage IN ('dream', 'tidy') AND item = old.id;
    DELETE FROM summaries WHERE id IN (SELECT summary FROM covers WHERE fact = old.id);
END;

CREATE TRIGGER summary_added AFTER INSERT ON summaries BEGIN
    INSERT INTO changes (fact) VALUES (new.id);
END;

CREATE TRIGGER summary_changed AFTER UPDATE ON summaries BEGIN
    INSERT INTO changes (fact) VALUES (new.id);
END;

CREATE TRIGGER summary_removed AFTER DELETE ON summaries BEGIN
    INSERT INTO changes (fact) VALUES (old.id);
    DELETE FROM backlog WHERE stage = 'rewrite' AND item = old.id;
END;

-- Format 1 did not keep the briefing that a dream chose, only when that was.
INSERT INTO ledger
SELECT 'briefed', json_quote(max(value ->> 'time')) FROM ledger
WHERE key IN ('dream:nightly', 'dream:weekly') AND value ->> 'dreamt' HAVING count(*) > 0;

-- A new brain has no terms of an earlier version.
INSERT OR IGNORE INTO ledger SELECT 'index-version', '2' WHERE NOT EXISTS (SELECT 1 FROM messages);

-- What a model writes of a fact. The last three are JSON.
ALTER TABLE facts ADD weight INTEGER;
ALTER TABLE facts ADD until TEXT;
ALTER TABLE facts ADD cues TEXT;
ALTER TABLE facts ADD about TEXT;
ALTER TABLE facts ADD grounds TEXT;

-- The messages that `facts.grounds` names, for a forget to find those facts.
CREATE TABLE grounds (
    message INTEGER NOT NULL REFERENCES messages (id),
    fact    INTEGER NOT NULL REFERENCES facts (id) ON DELETE CASCADE,
    PRIMARY KEY (message, fact)
) STRICT, WITHOUT ROWID;
CREATE INDEX grounds_by_fact ON grounds (fact);

-- The bytes of a message whose fact the user has corrected.
CREATE TABLE vetoes (
    message INTEGER NOT NULL REFERENCES messages (id) ON DELETE CASCADE,
    start   INTEGER NOT NULL,
    end     INTEGER NOT NULL,
    PRIMARY KEY (message, start, end)
) STRICT, WITHOUT ROWID;

-- Format 1 let a model add little, so all of it can be read again, once the user agrees.
INSERT OR IGNORE INTO backlog (stage, item)
SELECT 'review', seq FROM messages WHERE trusted AND role IN ('user', 'assistant');
