"""What is known of one number: its calls, and its entries on the do-not-call list.

Everything here goes by the facts' own dates, so the order in which they arrived does not matter.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from schemas.disposition import FlagName, Headline
from schemas.numbers import ListEntry


@dataclass(frozen=True, slots=True)
class PastCall:
    call_id: str
    ended_at: datetime
    # None until it is decided.
    headline: Headline | None
    outbound: bool = True
    lead_id: str | None = None
    campaign_id: str | None = None
    # A person or a machine picked up.
    connected: bool = False
    reached_person: bool = False
    # The person called for came on the line.
    reached_lead: bool = False
    # It waits for a reviewer, the provider's analysis or the hosted model.
    in_review: bool = False
    # Its own next action is `stop`.
    ends_lead: bool = False
    holding_flags: tuple[FlagName, ...] = ()
    callback_at: datetime | None = None


def may_match(one: str | None, other: str | None) -> bool:
    """Two leads or campaigns are taken for the same whenever either is not named."""
    return not one or not other or one == other


@dataclass(frozen=True)
class History:
    calls: Sequence[PastCall] = ()
    entries: Sequence[ListEntry] = ()

    def with_headline(self, headline: Headline) -> list[PastCall]:
        return self._by_headline.get(headline, [])

    @cached_property
    def _by_headline(self) -> dict[Headline | None, list[PastCall]]:
        grouped: dict[Headline | None, list[PastCall]] = {}
        for call in self.calls:
            grouped.setdefault(call.headline, []).append(call)
        return grouped

    @cached_property
    def _reaching_leads(self) -> list[PastCall]:
        return [call for call in self.calls if call.reached_lead]

    def lift_of(self, dated: datetime) -> ListEntry | None:
        """The lift that ended an opt-out or a listing of this date."""
        lifts = (entry for entry in self.entries if entry.kind == "lifted" and entry.at >= dated)
        return min(lifts, key=lambda lift: (lift.at, lift.recorded_at), default=None)

    def opt_outs(self) -> list[PastCall]:
        """Those that stand."""
        return [c for c in self.with_headline("do_not_call") if not self.lift_of(c.ended_at)]

    def listings(self) -> list[ListEntry]:
        """Those that stand."""
        return [e for e in self.entries if e.kind == "listed" and not self.lift_of(e.at)]

    def had_opted_out(self, moment: datetime) -> bool:
        return any(self._stood(c.ended_at, moment) for c in self.with_headline("do_not_call"))

    def was_listed(self, moment: datetime) -> bool:
        return any(self._stood(e.at, moment) for e in self.entries if e.kind == "listed")

    def wrong_numbers(self, lead_id: str | None, as_of: datetime | None = None) -> list[PastCall]:
        """The calls which show that this is not the lead's number, unless a later one reached them.

        With `as_of`, as it stood when a call ended at that time.
        """

        def disproves(call: PastCall, wrong: PastCall) -> bool:
            same_lead = may_match(call.lead_id, wrong.lead_id) and may_match(call.lead_id, lead_id)
            return same_lead and wrong.ended_at < call.ended_at <= (as_of or call.ended_at)

        return [
            wrong
            for wrong in self.with_headline("wrong_number")
            if may_match(wrong.lead_id, lead_id)
            and (as_of is None or wrong.ended_at < as_of)
            and not any(disproves(call, wrong) for call in self._reaching_leads)
        ]

    def _stood(self, dated: datetime, moment: datetime) -> bool:
        lift = self.lift_of(dated)
        return dated < moment and (lift is None or lift.at >= moment)
