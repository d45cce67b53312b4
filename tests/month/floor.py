"""A call floor, an hour at a time: an eager dialer, the people it rings, and their reviewers.

The dialer would ring each lead every hour of the day and night. It has one rule of its own, which
the manual asks of every dialer: no number is rung while its last call is still unreported.
"""

import random
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from functools import partial
from zoneinfo import ZoneInfo

from tests.month.journal import Dialled, Fact, Journal, Lead, Refused

# The clocks go back on 1 November.
START = datetime(2026, 10, 19, tzinfo=UTC)
HOUR, DAY = timedelta(hours=1), timedelta(days=1)
MOST_ATTEMPTS = 9
ZONES = {
    "212": ["America/New_York"],
    "305": ["America/New_York"],
    "208": ["America/Boise", "America/Los_Angeles"],
    "312": ["America/Chicago"],
    "214": ["America/Chicago"],
    "303": ["America/Denver"],
    "602": ["America/Phoenix"],
    "415": ["America/Los_Angeles"],
    "808": ["Pacific/Honolulu"],
}
# Each outcome's weight, and what the callee says.
OUTCOMES = {
    "no_answer": (40, None),
    "invalid_number": (4, None),
    "booked": (14, "Yes, that works, book me in."),
    "refusal": (14, "No thanks, I'm not interested."),
    "opt_out": (7, "Take me off your list."),
    "wrong_number": (7, "You've got the wrong number."),
    "promise": (10, "I'm driving. Call me back tomorrow at 3 pm."),
    "unclear": (4, "Well, the weather has been odd and the deliveries keep turning up late."),
}


class Floor:
    def __init__(self, service, leads, days, kills=0, seed=1):
        self.service, self.random = service, random.Random(seed)
        self.journal, self.counts = Journal(), Counter()
        self.now, self.end = START, START + days * DAY
        self.agenda = defaultdict(list)
        self.due = defaultdict(list)
        self.attempts, self.unreported = Counter(), Counter()
        self.facts, self.cleared_up_to = defaultdict(list), {}
        self.never_answer = set()
        for n in range(leads):
            self._add_lead(n, days)
        # Each comes with the first events after its hour, before the pipeline has finished them.
        self.kills = [START + (n + 1) * days * DAY * 0.6 / kills for n in range(kills)]
        self._replace_registry()
        self.agenda[START + days // 2 * DAY].append(self._replace_registry)

    def run(self):
        while self.now < self.end:
            for chore in self.agenda.pop(self.now, ()):
                chore()
            if self.kills and self.kills[0] <= self.now and self.service.unsettled:
                self.kills.pop(0)
                self.service.kill()
                self.counts["kills"] += 1
            self.service.settle()
            self._dial(self.due.pop(self.now, []))
            self.now += HOUR
        return self.journal

    def _add_lead(self, n, days):
        leads, pick = self.journal.leads, self.random
        if leads and pick.random() < 0.1:  # Another campaign's lead, on the same number.
            other = pick.choice(leads)
            phone, zone = other.phone, other.zone
        else:
            area = pick.choice(list(ZONES))
            phone, zone = f"+1{area}555{n:04}", pick.choice(ZONES[area])
        lead = Lead(f"lead-{n}", phone, pick.choice(["fees", "loans", "solar"]), zone)
        leads.append(lead)
        self.due[START + pick.randrange(days * 16) * HOUR].append(lead)
        if pick.random() < 0.05:
            self.never_answer.add(phone)
        if pick.random() < 0.03:
            self.agenda[START + pick.randrange(days * 16) * HOUR].append(
                partial(self._ring_in, lead)
            )

    def _dial(self, leads):
        for lead, answer in zip(leads, self.service.check(leads, self.now), strict=True):
            self.counts["checks"] += 1
            if self.unreported[lead.phone]:
                self.due[self.now + HOUR].append(lead)
            elif answer["allowed"]:
                self._call(lead)
            else:
                told = answer["not_before"] and datetime.fromisoformat(answer["not_before"])
                self.journal.refusals.append(Refused(lead, self.now, told))
                self.counts.update(answer["reasons"])
                self.due[_next_hour(told) if told else self.now + 2 * DAY].append(lead)

    def _call(self, lead):
        weights = [weight for weight, _ in OUTCOMES.values()]
        [outcome] = self.random.choices(list(OUTCOMES), weights)
        outcome = "no_answer" if lead.phone in self.never_answer else outcome
        call = self._body(lead, outcome)
        self.journal.dials.append(Dialled(lead, self.now, _ended(call)))
        self.attempts[lead] += 1
        self.unreported[lead.phone] += 1
        self._later(self._delay(), self._report, lead, outcome, call)

    def _report(self, lead, outcome, call):
        self.unreported[lead.phone] -= 1
        self._deliver(call)
        ended, chance = _ended(call), self.random.random()
        if outcome == "invalid_number":
            self._bar(outcome, lead, ended, ended + 90 * DAY)
        elif outcome == "refusal":
            refusal = self._bar(outcome, lead, ended, ended + 90 * DAY)
            if chance < 0.1:
                self._later(3 * HOUR, self._retell_with_opt_out, call, refusal)
        elif outcome == "promise":
            tomorrow = ended.astimezone(ZoneInfo(lead.zone)) + DAY
            self._bar(outcome, lead, ended, tomorrow.replace(hour=15, minute=0, second=0))
        elif outcome == "opt_out":
            self._bar(outcome, lead, ended)
            if chance < 0.15:
                self._later(3 * DAY, self._lift, lead)
        elif outcome == "wrong_number":
            fact = self._bar(outcome, lead, ended)
            if chance < 0.2:
                right = {"d2Party": "DECISION_MAKER", "d3Interest": "UNAVAILABLE"}
                self._later(20 * HOUR, self._review, call, fact, {"corrections": right})
        elif outcome == "unclear":
            self._later(5 * HOUR, self._settle_doubt, call, self._bar("doubt", lead, ended))
        # The dialer gives up on nobody else: it is the check that must stop it.
        if outcome != "booked" and self.attempts[lead] < MOST_ATTEMPTS:
            self.due[self.now].append(lead)

    def _ring_in(self, lead):
        call = self._body(lead, "opt_out") | {"direction": "inbound"}

        def report():
            self._deliver(call)
            self._bar("opt_out", lead, _ended(call))
            self._clear(lead.phone, ("promise", "invalid_number"), _ended(call))

        self._later(self._delay(), report)

    def _lift(self, lead):
        if any(f.kind == "opt_out" and not f.cleared_at for f in self.facts[lead.phone]):
            self.service.lift(lead.phone, self.now)
            self.counts["lifts"] += 1
            self._clear(lead.phone, ("opt_out", "listing"), self.now)

    def _retell_with_opt_out(self, call, refusal):
        turns = [*call["turns"], {"speaker": "user", "text": "And never ring here again."}]
        retold = call | {"turns": turns, "sent_at": self.now.isoformat()}
        self.service.deliver(retold, "do_not_call")
        self.counts["corrected events"] += 1
        refusal.cleared_at = self.now
        self._bar("opt_out", refusal.lead, refusal.dated)

    def _settle_doubt(self, call, doubt):
        flagged = self.random.random() < 0.4
        review = {"corrections": {"d3Interest": "UNAVAILABLE"}, "flags": {"attorney": flagged}}
        self._review(call, doubt, review)
        if flagged:
            flag = self._bar("flag", doubt.lead, doubt.dated)
            self._later(DAY, self.service.review, call["call_id"], {})  # Confirming frees nothing.
            self._later(4 * DAY, self._review, call, flag, {"flags": {"attorney": False}})

    def _review(self, call, fact, review):
        self.service.review(call["call_id"], review)
        self.counts["reviews"] += 1
        fact.cleared_at = self.now

    def _replace_registry(self):
        """Half of the numbers stay on it, half leave, and others join."""
        old = [f for f in self.journal.facts if f.kind == "listing" and not f.cleared_at]
        for fact in old:
            fact.cleared_at = self.now
        joining = self.random.sample(self.journal.leads, max(2, len(self.journal.leads) // 40))
        leads = [*(fact.lead for fact in old[::2]), *joining]
        self.service.replace_list([lead.phone for lead in leads], self.now)
        for lead in leads:
            self._bar("listing", lead, self.now)

    def _bar(self, kind, lead, dated, until=None):
        overtaken = dated <= self.cleared_up_to.get((lead.phone, kind), START - DAY)
        fact = Fact(kind, lead, dated, self.now, until, self.now if overtaken else None)
        self.journal.facts.append(fact)
        self.facts[lead.phone].append(fact)
        return fact

    def _clear(self, phone, kinds, up_to):
        """Facts of these kinds end if they are dated up to then, even those that are told later."""
        for kind in kinds:
            earlier = self.cleared_up_to.get((phone, kind), up_to)
            self.cleared_up_to[phone, kind] = max(earlier, up_to)
        for fact in self.facts[phone]:
            if fact.kind in kinds and fact.dated <= up_to:
                fact.cleared_at = fact.cleared_at or self.now

    def _deliver(self, call):
        self.service.deliver(call)
        if self.random.random() < 0.05:
            self.counts["repeated events"] += 1
            self._later(self.random.randint(1, 72) * HOUR, self.service.deliver, call)

    def _delay(self):
        late = self.random.random() < 0.05
        self.counts["late events"] += late
        return (self.random.randint(2, 30) if late else 1) * HOUR

    def _later(self, delay, chore, *arguments):
        self.agenda[self.now + delay].append(partial(chore, *arguments))

    def _body(self, lead, outcome):
        self.counts["calls"] += 1
        said = OUTCOMES[outcome][1]
        ended = (self.now + timedelta(seconds=self.random.randint(20, 300))).isoformat()
        offer = "Hi, this is an AI assistant. Shall I book you a demo?"
        turns = [{"speaker": "agent", "text": offer}, {"speaker": "user", "text": said}]
        return {
            "call_id": f"call-{self.counts['calls']}",
            "phone": lead.phone,
            "ending": "answered" if said else outcome,
            "ended_at": ended,
            "sent_at": ended,
            "successful": outcome == "booked",
            "turns": turns if said else [],
            # Only a callback's words need the zone. The check is never given it.
            "metadata": {
                "lead_id": lead.lead_id,
                "campaign_id": lead.campaign,
                "timezone": lead.zone,
            },
        }


def _ended(call):
    return datetime.fromisoformat(call["ended_at"])


def _next_hour(moment):
    return START - (START - moment) // HOUR * HOUR
