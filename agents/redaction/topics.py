"""What a turn is about, from its own words and from the question before it.

"Four two four two" is a card's last digits after one question and nothing much after another.
"""

from bisect import bisect_left
from typing import Literal

from agents.redaction.digits import Run, is_number
from agents.redaction.lexicon import WEEKDAYS, words
from agents.redaction.line import Kind, Line, Watch

# SALES is talk of money, amounts and appointments, whose figures must stay.
Topic = Kind | Literal["SALES"]

_CUES_BY_TOPIC: dict[Topic, str] = {
    "PHONE": """phone cell cellphone mobile telephone landline fax extension ext area_code number
        direct_line reach_me reach_him reach_her reach_you call_me call_him call_her text_me dial
        telefono celular numero""",
    "CARD": """a_card card_number card_is card_'s card_ending card_ends your_card my_card the_card
        that_card debit visa mastercard amex cvv cvc security_code the_back long_number
        tarjeta""",
    "SSN": "social ssn itin national_insurance",
    "BANK": """routing account_number account_is account_'s account_ending account_ends
        the_account bank_account checking_account savings_account iban sort_code transit
        institution aba bsb cuenta""",
    "DOB": "birth birthday birthdate born dob o_b nacimiento naci",
    "ADDRESS": """address located live_at lives_at live_on mailing what_street which_street
        street_name which_unit unit_number apartment_number suite_number
        house_number where_should still_at ship_it mail_it we_mail mail_you mail_the
        direccion domicilio""",
    "ZIP": "zip zipcode postcode postal post_code",
    "EMAIL": "email e_mail correo",
    "NAME": """name surname spell spelled spelt spelling speaking_with speaking_to ask_for
        attention names who_is who_'s who_was who_am who_are who_else who_should who_do who_would
        who_will who_handles who_makes who_owns who_referred whom nombre apellido quien""",
    "ID": """ein tax_id member_id license licence passport pin passcode policy_number
        member_number merchant_id last_four last_4 ending ending_in ends_in digits""",
    "SALES": """bill price prices charged settle payment payments cost costs rate rates revenue
        sales volume fee fees pay paying paid charge amount total balance budget quote deposits
        gross profit premium rent loan owe score monthly annual percent dollars how_much how_many
        how_long what_time what_day when tomorrow appointment o'clock rating since opened started
        founded established a_day a_week a_month a_year""",
}
_CUES = {cue: topic for topic, cues in _CUES_BY_TOPIC.items() for cue in words(cues)}
_CUES.update(dict.fromkeys(WEEKDAYS, "SALES"))
# Said of a contract or a policy, these introduce a date that selling needs.
_EXPIRY = words("expiry expiration expires expire expiring exp good_through valid_through")
# These mean the card's only while it is being given: "and the date?".
_CARD_PARTS = words("date code")
# A cue of two words is found by its rarer word, so that "the" costs nothing.
_COMMON = words("a the my your that what how we")
_RARER = {next(word for word in cue.split() if word not in _COMMON) for cue in (*_CUES, *_EXPIRY)}
_OPENERS = Watch(_RARER | _CARD_PARTS)
_NO_CUE = words(
    "number_of social_media phone_bill phone_system card_fees card_rates card_processing date_of"
    " card_reader card_volume card_sales card_machine card_terminal card_payments"
)
# These add to the cue before them ("routing number", "email address") and do not replace it.
_DEPENDENT = words(
    "number numero address digits last_four last_4 ending ending_in ends_in spell spelled"
)
_TERMS = words("lease contract term offer plan warranty promotion agreement deal trial year")
_SALES_QUESTIONS = words("how_much how_many how_long what_time what_day")

_REACH_WORDS = 30
_REACH_TURNS = 4
_SHORTEST_CARD = 15


def _cue_at(line: Line, i: int) -> tuple[str, int]:
    """The longest cue that word i is part of, and where it ends."""
    word = line.words[i]
    pair = f"{word} {line.words[i + 1]}"
    if pair in _CUES or pair in _EXPIRY:
        return pair, i + 2
    if line.words[i - 1] in _COMMON and (pair := f"{line.words[i - 1]} {word}") in _CUES:
        return pair, i + 1
    return word, i + 1


def _is_bare(line: Line, i: int) -> bool:
    """Tells "the code" from "zip code", and "and the date" from "what date"."""
    return not line.joined(i) or line.words[i - 1] in ("the", "and") or is_number(line.words[i - 1])


class Topics:
    """The cues of one line, and what earlier lines asked for."""

    def __init__(self, line: Line, previous: "Topics | None", runs: list[Run]) -> None:
        self._ends: list[int] = []
        self._topics: list[Topic] = []
        self.asked: tuple[Topic, ...] = ()
        self.age: int = 0
        self.card_talk: bool = bool(runs) and any(len(run.digits) >= _SHORTEST_CARD for run in runs)
        # Whether the question is still unanswered. After the answer, only a read-back or a
        # correction is about it: the next date after a date of birth is the appointment.
        self.pressing: bool = False
        self._awaited = False
        if previous:
            self.pressing = self._awaited = previous._awaited and previous.age < 2
            self.card_talk |= previous.card_talk
            if previous.age < _REACH_TURNS:
                self.asked, self.age = previous.outstanding, previous.age + 1
        # What the next line will be taken to answer.
        self.outstanding: tuple[Topic, ...] = self.asked
        self.mentioned: tuple[Topic, ...] = self.asked
        if _OPENERS in line.places and (raised := self._read(line)):
            self.outstanding = tuple(raised)
            self.mentioned = (*self.asked, *set(self._topics))
            self.age = 0
            self._awaited = True

    def _read(self, line: Line) -> dict[Topic, None]:
        raised: dict[Topic, None] = {}
        amount_asked = False
        for i in line.places[_OPENERS]:
            cue, end = _cue_at(line, i)
            topic = "CARD" if cue in _EXPIRY and self.card_talk else _CUES.get(cue)
            if cue in _CARD_PARTS and "CARD" in self.asked and _is_bare(line, i):
                topic = "CARD"
            if topic is None or f"{line.words[end - 1]} {line.words[end]}" in _NO_CUE:
                continue
            if amount_asked and topic in ("CARD", "BANK") and cue.split()[0] in _COMMON:
                continue  # "how much goes on the card?"
            amount_asked |= cue in ("how much", "how many")
            if cue.startswith("end") and line.words[i - 1] in _TERMS:
                topic = "SALES"  # "the lease ends in 2028"
            elif cue in _DEPENDENT:
                topic = self._leaned_on(i, cue) or topic
            self.card_talk |= topic == "CARD"
            self._ends.append(end)
            self._topics.append(topic)
            if cue in _SALES_QUESTIONS:
                raised.clear()
            if topic != "SALES":
                raised.pop("SALES", None)
                raised[topic] = None
            elif not raised:
                raised[topic] = None
        return raised

    def _leaned_on(self, i: int, cue: str) -> Topic | None:
        if self._ends and i - self._ends[-1] <= 3 and self._topics[-1] != "SALES":
            return self._topics[-1] if cue != "address" or self._topics[-1] == "EMAIL" else None
        if self.asked and self.asked[-1] != "SALES" and cue not in ("number", "address"):
            return self.asked[-1]
        return None

    def at(self, i: int) -> tuple[Topic, ...]:
        """What word i may be about, likeliest first."""
        n = bisect_left(self._ends, i + 1) - 1
        if n < 0:
            return self.asked[::-1]
        if i - self._ends[n] > _REACH_WORDS:
            return ()
        if n and self._ends[n] - self._ends[n - 1] <= 4 and self._topics[n] != "SALES":
            return self._topics[n], self._topics[n - 1]
        return (self._topics[n],)

    def is_asked(self, topic: Topic, i: int) -> bool:
        """Whether word i follows a cue for the topic, or answers an open question about it."""
        return topic in self.at(i) and (self.pressing or self.cue_end(i) > 0)

    def cue_end(self, i: int) -> int:
        """Where the nearest cue before word i ends; the start of the line if there is none."""
        n = bisect_left(self._ends, i + 1) - 1
        return self._ends[n] if n >= 0 else 0

    def named_after(self, i: int) -> Topic | None:
        """The topic of a cue just after word i, as in "94103 is the zip"."""
        n = bisect_left(self._ends, i + 1)
        return self._topics[n] if n < len(self._ends) and self._ends[n] - i <= 4 else None

    def renew(self, topic: Topic, i: int) -> None:
        """A value was given at word i. More of it may follow, however many turns that takes."""
        self.age = 0
        if not self._ends or self._ends[-1] <= i:
            self._awaited = False
        self.card_talk |= topic == "CARD"
        # An amount that was asked for is still to come, unless a card is being read out to pay it.
        if topic not in self.outstanding and (self.outstanding != ("SALES",) or topic == "CARD"):
            self.outstanding = (*self.outstanding, topic)
