"""Follows the dialogue to find who was on the line by the end of it."""

from dataclasses import dataclass

from agents.extraction.dialogue.cues import IMPLIED, LIKELY, PLAIN, Cue, Reply, Said
from agents.extraction.dialogue.misgivings import LOST_LEAD, find_misgiving
from schemas.disposition import WRONG_NUMBERS, Finding, Party

# After a hand-over, this many turns with no word of who is speaking leave it unknown.
UNPLACED_TURNS = 2
# Later than this many turns, with no gatekeeper on the line, "he died" is part of some story.
OPENING_TURNS = 5
LOSES_THE_LEAD: tuple[Cue, ...] = ("wrong_number", "left", "gone", "retired", "closed", "passed_on")
HELLOS: tuple[Cue, ...] = ("greeting", "other_name", "bare_name", "comes_on")
FIRST_PERSON = ("i", "we")


@dataclass(frozen=True)
class Answerer:
    party: Finding | None
    doubt: Said | None  # words that hint at a wrong number, and that nothing settled
    business_remains: bool


def read_party(replies: list[Reply], *, contact_named: bool) -> Answerer:
    """`contact_named` is whether the agent wanted a person, and not just whoever is in charge."""
    floor = _Floor(contact_named)
    for reply in replies:
        floor.hear(reply)
    floor.think_again(replies)
    return floor.conclude()


def _vague_words(reply: Reply) -> set[int]:
    """The positions of "it", "him" and the like, unless something ties them to the call's aim."""
    if reply.about_business or reply.first("other_name"):
        return set()
    return {at for said in reply.said if said.cue == "vague" for at in range(said.start, said.end)}


class _Floor:
    """Who holds the floor so far. Each cue may replace that, by rules on what corrects what."""

    def __init__(self, contact_named: bool) -> None:
        self.contact_named = contact_named
        self.party: Party | None = None
        self.basis: Said | None = None
        self.confidence = LIKELY
        self.doubt: Said | None = None
        self.latest: dict[Cue, Said] = {}
        self.unplaced_turns = 0
        self.turns = 0

    def hear(self, reply: Reply) -> None:
        before = self.basis
        self.turns += 1
        vague = _vague_words(reply) if self.party == "DECISION_MAKER" else set()
        for said in reply.said:
            if said.cue == "small_talk":
                continue
            self._claim_to_decide(said, reply)
            self._speak_for_another(said, reply)
            if self.party != "DECISION_MAKER" or vague.isdisjoint(range(said.start, said.end)):
                self._deny_the_number(said)
            self.latest[said.cue] = said
        if before and before is self.basis and before.cue == "fetches":
            self._come_to_the_phone(reply)

    def think_again(self, replies: list[Reply]) -> None:
        if self.unplaced_turns >= UNPLACED_TURNS and self._rests_on("fetches"):
            self._clear()
        if self._claims_authority and self.contact_named and self._contact_has_gone:
            # "Sam sold up, I own it now" is both a decision maker and a lost contact.
            self._clear()
        if not self.party or not self.basis:
            return
        if misgiving := find_misgiving(replies, self.party, self.basis):
            if self._is_wrong:
                self._withdraw(self.basis)
            elif misgiving.cue in LOST_LEAD:
                self._withdraw(misgiving)
            else:
                self._clear()

    def conclude(self) -> Answerer:
        found = None
        if self.party and self.basis:
            found = self.basis.finding(self.party, self.confidence)
        remains = not self._heard("closed", "passed_on") and self._heard(
            "left", "business_answers", "staff", "right_place"
        )
        return Answerer(found, None if self._is_wrong else self.doubt, remains)

    def _claim_to_decide(self, said: Said, reply: Reply) -> None:
        match said.cue:
            case "is_contact" | "thats_me" if reply.prompted or said.cue == "is_contact":
                # "I'm Sam too, but not that one" and "I sold it. Yes, this is Sam" change nothing.
                if not self._is_wrong or self._corrected(said):
                    self._settle("DECISION_MAKER", said, PLAIN)
            case "owns" | "decides":
                # Whoever has a wrong number may well own some other business.
                if self.party == "WRONG_PERSON" or self._heard("passed_on", "closed"):
                    if self._corrected(said):
                        self._settle("DECISION_MAKER", said, IMPLIED)
                elif not self._rests_on("is_contact", "thats_me", "owns"):
                    self._settle("DECISION_MAKER", said, PLAIN)
            case "bare_name" if not reply.prompted and self.party is None:
                if not reply.first("business_answers"):
                    self._settle("DECISION_MAKER", said, LIKELY)
            case "confirms" if self.party in (None, "GATEKEEPER"):
                self._settle("DECISION_MAKER", said, IMPLIED)
            case "not_me" if self.party == "DECISION_MAKER" and not self._claims_authority:
                self._clear()
            case "other_name" if self.contact_named and self._is_loose:
                if self._same_turn(said) or reply.first("no", "correction"):
                    self._clear()

    def _speak_for_another(self, said: Said, reply: Reply) -> None:
        match said.cue:
            case "still_there" | "back_at" if self.party != "DECISION_MAKER":
                self._show_the_lead_alive(said)
            case "right_place" if not self._is_wrong:
                self.doubt = None
            case "right_place" if self._corrected(said):
                self._clear()
            case "stand_in" | "staff" | "disowns" | "defers" | "away" | "screens" | "fetches":
                if (reply.prompted or said.cue == "stand_in") and self._makes_gatekeeper(said):
                    self._settle("GATEKEEPER", said, LIKELY if said.cue == "fetches" else IMPLIED)

    def _show_the_lead_alive(self, said: Said) -> None:
        """Someone who is due back at three has not left for good, whatever it sounded like."""
        own_news = said.words[0] in FIRST_PERSON
        if self._rests_on("left", "gone") and (own_news or self._successor_named(said)):
            return  # "She retired, but we're still open", "The new owner is in at three"
        was_wrong, self.doubt = self._is_wrong, None
        if own_news and was_wrong:
            self._clear()
        elif not own_news and (was_wrong or (self.party is None and said.cue == "still_there")):
            self._settle("GATEKEEPER", said, LIKELY)

    def _successor_named(self, said: Said) -> bool:
        successor = self.latest.get("business_answers")
        return self.contact_named and successor is not None and successor.turn == said.turn

    def _makes_gatekeeper(self, said: Said) -> bool:
        if self._is_wrong:
            if self._rests_on("wrong_place") and said.cue != "staff":
                return True  # "No, this is our house. He's at the shop."
            # Where any owner will do, the one who left is no loss if there is another to ask for.
            replaced = not self.contact_named and self._rests_on("left", "gone")
            return self._corrected(said) or (replaced and self._heard("business_answers"))
        if self.party != "DECISION_MAKER" or self._rests_on(*HELLOS):
            return True
        if self._claims_authority:
            # An owner may leave a matter to someone else, and is still the one called for.
            return self._corrected(said) or (said.cue == "defers" and self._rests_on("decides"))
        elsewhere = said.names_contact and said.cue in ("away", "defers", "fetches")
        if elsewhere or said.cue == "stand_in":
            return True
        if self._rests_on("confirms") and self._same_turn(said):
            return said.cue != "staff" or not self.contact_named  # "Yeah, he's out"
        # The person called for stays so, whatever their job and whoever else they speak of.
        if self.contact_named:
            return False
        return said.cue == "disowns" or (said.cue in ("staff", "defers") and self._corrected(said))

    def _deny_the_number(self, said: Said) -> None:
        late = self.turns > OPENING_TURNS and self.party in (None, "DECISION_MAKER")
        if late and not said.names_contact and "number" not in said.words:
            if said.cue in LOSES_THE_LEAD:
                self.doubt = said
            return
        match said.cue:
            case "wrong_number" if self.party != "REASSIGNED":
                self._settle("WRONG_PERSON", said, PLAIN)
            case "wrong_place" if not self._is_wrong:
                self._weigh_sign_of_wrong_place(said)
            case "passed_on" if self.party == "DECISION_MAKER":
                # Unless it is a second thought after a bare yes, it is their own new phone.
                if self._corrected(said) or (self._is_loose and not self._same_turn(said)):
                    self._settle("REASSIGNED", said, IMPLIED)
            case "passed_on" | "closed":
                self._settle("REASSIGNED", said, IMPLIED)
            case "left" | "gone":
                # Once the decision maker is on, "he retired" is about somebody else.
                if self.party != "DECISION_MAKER" or self._is_about_the_sought(said):
                    self._settle("REASSIGNED", said, IMPLIED)
            case "retired" if self.party in (None, "DECISION_MAKER"):
                if not self._claims_authority:
                    self._settle("REASSIGNED", said, LIKELY)
            case "maybe_gone" if self.party != "DECISION_MAKER":
                self.doubt = said

    def _weigh_sign_of_wrong_place(self, said: Said) -> None:
        earlier = self.latest.get("wrong_place")
        twice = earlier and (earlier.turn < said.turn or earlier.end <= said.start)
        if (self.party is None and self._heard("not_me")) or (twice and self._is_loose):
            self._settle("WRONG_PERSON", said, LIKELY)
        elif self.party == "DECISION_MAKER" and twice:
            self._withdraw(said)
        elif self._is_loose:
            self.doubt = said

    def _come_to_the_phone(self, reply: Reply) -> None:
        """After "I'll get her", a fresh hello is hers, unless it goes on to speak of her."""
        hello = reply.first(*HELLOS)
        another = self.contact_named and reply.first("other_name")
        reports_back = reply.first("third_person", "business_answers", "no", "call_back")
        if hello and not another and not reports_back:
            self._settle("DECISION_MAKER", hello, LIKELY)
        else:
            self.unplaced_turns += 1

    @property
    def _is_wrong(self) -> bool:
        return self.party in WRONG_NUMBERS

    @property
    def _is_loose(self) -> bool:
        """Nothing stands, or only a bare yes or a name, which prove little."""
        return self.party is None or self._rests_on("confirms", "bare_name")

    @property
    def _claims_authority(self) -> bool:
        return self._rests_on("owns", "decides")

    @property
    def _contact_has_gone(self) -> bool:
        departure = self.latest.get("gone") or self.latest.get("left")
        return departure is not None and (departure.names_contact or self._same_turn(departure))

    def _heard(self, *cues: Cue) -> bool:
        return any(cue in self.latest for cue in cues)

    def _rests_on(self, *cues: Cue) -> bool:
        return self.basis is not None and self.basis.cue in cues

    def _same_turn(self, said: Said) -> bool:
        return self.basis is not None and self.basis.turn == said.turn

    def _is_about_the_sought(self, said: Said) -> bool:
        if self._claims_authority:
            return False  # Whoever has gone, someone who decides is on the line.
        if said.names_contact or said.words[0] == "i" or self._rests_on(*HELLOS):
            return True
        return self._rests_on("confirms") and self._same_turn(said)

    def _corrected(self, said: Said) -> bool:
        """Whether "oh wait" or its like came between what stands and this."""
        mark = self.latest.get("correction")
        if not mark or not self.basis:
            return False
        return (self.basis.turn, self.basis.start) < (mark.turn, mark.start) and (
            mark.turn == said.turn
        )

    def _settle(self, party: Party, said: Said, confidence: float) -> None:
        self.party, self.basis, self.confidence = party, said, confidence
        if self.doubt and (self.doubt.cue == "wrong_place" or party == "DECISION_MAKER"):
            self.doubt = None

    def _clear(self) -> None:
        self.party = self.basis = None

    def _withdraw(self, doubt: Said) -> None:
        self._clear()
        self.doubt = doubt
