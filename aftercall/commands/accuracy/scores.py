"""From labels and verdicts to rates, each with its interval."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import cast, get_args

from aftercall.commands.accuracy.labels import Labels, Who
from agents.rates import wilson_interval
from schemas.base import Contract
from schemas.disposition import RECORDINGS, WRONG_NUMBERS, Dimension, Disposition

WHO: tuple[Who, ...] = get_args(Who)
LIVE_LEADS = ("DECISION_MAKER", "GATEKEEPER")


class Rate(Contract):
    """A share with its 95% Wilson interval. A share of nothing is null."""

    count: int
    of: int
    rate: float | None = None
    low: float | None = None
    high: float | None = None


class Accuracy(Contract):
    precision: Rate
    recall: Rate


class Miss(Contract):
    call_id: str
    label: str
    expected: str | bool
    got: str | bool
    source: str | None
    quote: str | None
    tags: list[str]


class Scores(Contract):
    d2: Accuracy
    live_leads_lost: Rate
    opt_outs_found: Rate
    opt_outs_invented: Rate
    machines_found: Rate
    machines_invented: Rate
    headlines_right: Rate
    queued: Rate
    confusion: dict[Who, dict[Who, int]]  # the label, then the verdict
    by_party: dict[str, Accuracy]
    by_source: dict[str, Accuracy]
    by_tag: dict[str, Accuracy]
    misses: list[Miss]


@dataclass(frozen=True)
class Judged:
    """One labelled call and the verdict on it."""

    call_id: str
    labels: Labels
    disposition: Disposition
    callee_spoke: bool

    @property
    def expected_party(self) -> Who | None:
        return self.labels.expected.d2

    @property
    def party(self) -> Who:
        return cast(Who, self.disposition.vector.value("d2Party") or "UNKNOWN")

    @property
    def party_source(self) -> str | None:
        entry = self.disposition.vector.d2Party
        return entry.source if entry else None

    @property
    def machine(self) -> bool:
        return self.disposition.vector.value("d1Connection") in RECORDINGS

    @property
    def opted_out(self) -> bool:
        return self.disposition.headline == "do_not_call"

    @property
    def reached_a_person(self) -> bool:
        labelled = self.labels.expected.machine
        return self.callee_spoke and not (self.machine if labelled is None else labelled)


def score(calls: Sequence[Judged]) -> Scores:
    with_party = [call for call in calls if call.expected_party]
    pairs = Counter((call.expected_party, call.party) for call in with_party)
    sources = sorted({call.party_source for call in with_party if call.party_source})
    tagged = defaultdict(list)
    for call in with_party:
        for tag in set(call.labels.tags):
            tagged[tag].append(call)
    return Scores(
        d2=_accuracy(with_party),
        live_leads_lost=_rate(
            c.party in WRONG_NUMBERS for c in calls if c.expected_party in LIVE_LEADS
        ),
        opt_outs_found=_rate(c.opted_out for c in calls if c.labels.expected.do_not_call),
        opt_outs_invented=_rate(
            c.opted_out for c in calls if c.labels.expected.do_not_call is False
        ),
        machines_found=_rate(c.machine for c in calls if c.labels.expected.machine),
        machines_invented=_rate(c.machine for c in calls if c.labels.expected.machine is False),
        headlines_right=_rate(
            c.disposition.headline == c.labels.expected.headline
            for c in calls
            if c.labels.expected.headline
        ),
        queued=_rate(bool(c.disposition.review_reasons) for c in calls if c.reached_a_person),
        confusion={label: {got: pairs[label, got] for got in WHO} for label in WHO},
        by_party={who: _of_party(with_party, who) for who in WHO if who != "UNKNOWN"},
        by_source={source: _accuracy(with_party, source) for source in sources},
        by_tag={tag: _accuracy(tagged[tag]) for tag in sorted(tagged)},
        misses=[miss for call in calls for miss in _misses(call)],
    )


def _rate(outcomes: Iterable[bool]) -> Rate:
    counted = Counter(outcomes)
    count, of = counted[True], counted.total()
    if not of:
        return Rate(count=0, of=0)
    low, high = wilson_interval(count, of)
    return Rate(count=count, of=of, rate=count / of, low=low, high=high)


def _accuracy(calls: Sequence[Judged], source: str | None = None) -> Accuracy:
    """Naming a party for a call labelled UNKNOWN costs precision; abstaining costs only recall."""
    spoke = [c.party != "UNKNOWN" and source in (None, c.party_source) for c in calls]
    marked = [(c, said, c.party == c.expected_party) for c, said in zip(calls, spoke, strict=True)]
    return Accuracy(
        precision=_rate(right for _, said, right in marked if said),
        recall=_rate(said and right for c, said, right in marked if c.expected_party != "UNKNOWN"),
    )


def _of_party(calls: Sequence[Judged], who: Who) -> Accuracy:
    return Accuracy(
        precision=_rate(c.expected_party == who for c in calls if c.party == who),
        recall=_rate(c.party == who for c in calls if c.expected_party == who),
    )


def _misses(call: Judged) -> Iterable[Miss]:
    expected, disposition = call.labels.expected, call.disposition
    checks: list[tuple[str, str | bool | None, str | bool, Dimension | None]] = [
        ("d2", expected.d2, call.party, "d2Party"),
        ("machine", expected.machine, call.machine, "d1Connection"),
        ("do_not_call", expected.do_not_call, call.opted_out, "d5Compliance"),
        ("headline", expected.headline, disposition.headline, disposition.decided_by),
    ]
    for label, wanted, got, dimension in checks:
        if wanted is not None and wanted != got:
            entry = disposition.vector.entries().get(dimension) if dimension else None
            yield Miss(
                call_id=call.call_id,
                label=label,
                expected=wanted,
                got=got,
                source=entry.source if entry else None,
                quote=entry.evidence[0].quote if entry and entry.evidence else None,
                tags=call.labels.tags,
            )
