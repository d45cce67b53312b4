"""A dialer's lead table, kept right from aftercall's events. It uses only the published contract.

Events repeat, come out of order and are corrected, so none is ever applied to a lead directly.
Each call's highest revision is kept, and a lead's row is worked out afresh from its calls.
"""

import sqlite3
from datetime import datetime
from pathlib import Path
from typing import Any

# Headlines as VICIdial-style statuses. Most dialers have a code for each.
CODES = {
    "do_not_call": "DNC",
    "success": "SALE",
    "transferred": "XFER",
    "callback": "CALLBK",
    "interested": "INT",
    "not_interested": "NI",
    "wrong_number": "WN",
    "invalid_number": "DC",
    "voicemail": "A",
    "ivr": "A",
    "screened": "A",
    "busy": "B",
    "no_answer": "NA",
    "blocked": "NA",
    "failed": "NA",
    "unavailable": "NA",
    "hung_up": "NA",
    "needs_review": "NA",  # Nobody reviewed it in time. Until then it is HOLD.
}
# These actions outrank the headline: a voicemail left at a number that had opted out is DNC.
ACTION_CODES = {"suppress": "DNC", "review": "HOLD"}

_TABLES = """
CREATE TABLE IF NOT EXISTS leads (
    lead_id TEXT PRIMARY KEY,
    phone TEXT,  -- E.164, as in the events
    status TEXT NOT NULL DEFAULT 'NEW',
    next_action TEXT,
    callback_when TEXT,
    call_id TEXT  -- the call that gave the status
);
CREATE TABLE IF NOT EXISTS calls (
    call_id TEXT PRIMARY KEY,
    revision INTEGER NOT NULL,
    lead_id TEXT,
    phone TEXT,
    ended_at REAL NOT NULL,
    headline TEXT NOT NULL,
    next_action TEXT NOT NULL,
    callback_when TEXT
);
CREATE TABLE IF NOT EXISTS cursors (url TEXT PRIMARY KEY, cursor TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS leads_by_phone ON leads (phone);
CREATE INDEX IF NOT EXISTS calls_by_phone ON calls (phone);
CREATE INDEX IF NOT EXISTS calls_by_lead ON calls (lead_id);
CREATE VIEW IF NOT EXISTS do_not_call AS
    SELECT DISTINCT phone FROM calls WHERE next_action = 'suppress' AND phone IS NOT NULL;
"""

_KEEP_THE_HIGHEST_REVISION = """
INSERT INTO calls VALUES
    (:call_id, :revision, :lead_id, :phone, :ended_at, :headline, :next_action, :callback_when)
ON CONFLICT (call_id) DO UPDATE SET
    revision = :revision, ended_at = :ended_at, headline = :headline,
    next_action = :next_action, callback_when = :callback_when,
    lead_id = coalesce(:lead_id, lead_id), phone = coalesce(:phone, phone)
WHERE :revision > revision
"""

# An erased call's last revision has no keys, so any revision may say whose call it was.
_FILL_THE_GAPS = """
UPDATE calls SET lead_id = coalesce(lead_id, :lead_id), phone = coalesce(phone, :phone)
WHERE call_id = :call_id
"""

_LEADS_OF_A_CALL = """
SELECT lead_id FROM calls WHERE call_id = :call_id AND lead_id IS NOT NULL
UNION SELECT leads.lead_id FROM leads JOIN calls USING (phone) WHERE calls.call_id = :call_id
"""


def open_leads(path: Path | str) -> sqlite3.Connection:
    db = sqlite3.connect(path)
    db.row_factory = sqlite3.Row
    db.executescript(_TABLES)
    return db


def add_lead(db: sqlite3.Connection, lead_id: str, phone: str) -> None:
    """Load a lead that has not been rung. Its number may have opted out under another lead."""
    db.execute("INSERT OR IGNORE INTO leads (lead_id, phone) VALUES (?, ?)", (lead_id, phone))
    _refresh(db, lead_id)


def apply(db: sqlite3.Connection, event: dict[str, Any]) -> None:
    """Take one event, in any order and any number of times. The caller commits."""
    if event["type"] != "aftercall.disposition.v1" or event["data"]["mode"] != "real":
        return
    data = event["data"]
    call = data | {
        "lead_id": data["keys"].get("lead_id"),
        "ended_at": datetime.fromisoformat(data["ended_at"]).timestamp(),
        "callback_when": (data["callback"] or {}).get("when"),
    }
    before = db.execute(_LEADS_OF_A_CALL, call).fetchall()
    db.execute(_KEEP_THE_HIGHEST_REVISION, call)
    db.execute(_FILL_THE_GAPS, call)
    for (lead_id,) in {*before, *db.execute(_LEADS_OF_A_CALL, call)}:
        db.execute("INSERT OR IGNORE INTO leads (lead_id) VALUES (?)", (lead_id,))
        _refresh(db, lead_id)


def _refresh(db: sqlite3.Connection, lead_id: str) -> None:
    own = db.execute(
        "SELECT * FROM calls WHERE lead_id = ? ORDER BY ended_at DESC, call_id", (lead_id,)
    ).fetchall()
    [loaded] = db.execute("SELECT phone FROM leads WHERE lead_id = ?", (lead_id,)).fetchone()
    phone = next((call["phone"] for call in own if call["phone"]), loaded)
    # An opt-out belongs to the number, whichever lead was being rung.
    opt_outs = db.execute(
        "SELECT * FROM calls WHERE phone = ? AND next_action = 'suppress' ORDER BY call_id",
        (phone,),
    ).fetchall()

    row = ("NEW", None, None, None)
    # Of calls that weigh the same, `max` takes the first, which is the latest.
    if call := max([*own, *opt_outs], key=lambda call: _weight(call, phone), default=None):
        status = ACTION_CODES.get(call["next_action"]) or CODES[call["headline"]]
        row = (status, call["next_action"], call["callback_when"], call["call_id"])
    db.execute(
        "UPDATE leads SET phone = ?, status = ?, next_action = ?, callback_when = ?, call_id = ?"
        " WHERE lead_id = ?",
        (phone, *row, lead_id),
    )


def _weight(call: sqlite3.Row, phone: str | None) -> int:
    """A later call that rang out does not undo an opt-out, an open review, a sale or a refusal."""
    if call["next_action"] == "suppress":
        return 3
    if call["next_action"] == "review":
        return 2
    # A bad number says nothing of the lead's new one.
    replaced = call["headline"] in ("wrong_number", "invalid_number") and call["phone"] != phone
    return int(call["next_action"] in ("stop", "follow_up") and not replaced)
