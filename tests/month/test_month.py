"""A small version of `python -m tests.month`."""

from tests.month.audit import FAULTS, audit
from tests.month.floor import Floor
from tests.month.services import Always, Served


def test_a_dialer_that_asks_breaks_no_rule_and_starves_no_lead(tmp_path):
    service = Served(tmp_path)
    with service.server:
        floor = Floor(service, leads=150, days=6, kills=1)
        journal = floor.run()
    assert audit(journal) == dict.fromkeys(FAULTS, 0)
    met = ("kills", "late events", "repeated events", "reviews", "opted_out", "listed")
    met += ("wrong_number", "callback_later", "too_many_attempts", "quiet_hours")
    assert [name for name in met if not floor.counts[name]] == []


def test_the_audit_finds_every_kind_of_fault():
    reckless = audit(Floor(Always(allowed=True), leads=150, days=6).run())
    assert [fault for fault in FAULTS if not reckless[fault]] == ["starved"]
    timid = audit(Floor(Always(allowed=False), leads=150, days=6).run())
    assert [fault for fault in FAULTS if timid[fault]] == ["starved"]
