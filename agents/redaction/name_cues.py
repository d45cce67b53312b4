"""Where in a sentence a person's name stands, and where a town's or a firm's does."""

from enum import IntEnum

from agents.redaction.addresses import STREET_TYPES
from agents.redaction.lexicon import (
    FILLERS,
    GIVEN,
    GRAMMAR,
    NAMES,
    OFTEN_WORDS,
    PLACES,
    SURNAMES,
    TRADES,
    sort_of,
    words,
)
from agents.redaction.line import Line
from agents.redaction.phrases import After, Before

ROLES = words(
    """wife husband son daughter mother father mom dad mum brother sister aunt uncle cousin niece
    nephew grandson granddaughter grandma grandpa partner friend boss manager owner assistant
    accountant bookkeeper colleague coworker receptionist secretary supervisor lawyer attorney
    landlord neighbor girlfriend boyfriend fiance fiancee spouse rep representative specialist
    agent caller callee user customer contact director president founder controller chef nurse
    officer pastor professor coach technician lady gatekeeper prospect employee law advisor
    carer caregiver lodger tenant guy executive engineer driver
    grandmother grandfather stepson stepdaughter stepmom stepdad kid child roomie buddy hubby
    foreman mechanic dispatcher hygienist dentist stylist therapist plumber electrician installer
    estimator contractor consultant coordinator administrator admin clerk cashier intern tech
    realtor cpa attendant beneficiary cosigner guarantor cardholder policyholder neighbour
    flatmate housemate mate nanny sitter auntie vet pharmacist paralegal principal chairman
    marido madre padre tia tio prima primo sobrina sobrino nieta nieto jefa socia gerente dueno
    duena encargado encargada
    broker buyer treasurer roommate cfo ceo gm esposa esposo hijo hija hermano hermana socio jefe"""
)
_ROLE = "|".join(ROLES)
_GREETING = "hi|hello|hey|thanks|bye|goodbye|sorry|morning|afternoon|evening|hola|gracias"
_DOES = (
    "said|says|told|asked|handles|handled|runs|owns|manages|works|worked|left|quit|retired|passed"
    "|died|moved|sold|called|mentioned|wants|thinks|knows|decides|deals|takes|does|doesn't|did"
    "|went|stepped|confirmed|agreed|requested|answered|signs|makes|gave|declined|provided"
    "|referred|recommended|signed|filled|sent|set|took|bought|started|got|has|had|hasn't|didn't"
    "|won't|keeps|looks|pays|orders|approves|comes|came|gets|goes|lives|needs|likes|prefers|speaks"
    "|spoke|talked|emailed|texted|booked|ordered|drives|oversees|covers|answers|picked|wrote|put"
    "|stated|explained|expressed|indicated|noted|scheduled|offered|hung|wanted|thought|made"
)
_ADVERB = "usually|normally|just|already|still|never|always|only|actually|probably|also|mostly"
_HANDED = "gave|give|sent|send|pass|passed|hand|handed|sold|forward|forwarded|mention|mentioned"

_FIRM = Before(
    """mr|mrs|ms|mx|mister|dr|sr|sra|named|nombre|apellido; me llamo; se llama; go|goes by;
    the name of;
    nombre|apellido es; name|surname is|'s|was; first|last|middle|maiden name;
    first|last|middle|maiden name ,"""
)
_NAME_OF_THING = Before("business|company|store|street|shop|brand|product|plan name is|'s|was")
# Only a person stands here, where "this is" may as well lead to "ridiculous".
_PERSON_LEADS = f"""speak|speaking|spoke|talk|talking|talked|meet|meeting|met|check|chat to|with;
    ask|asked|asking|calling|message|voicemail|covering|work|works|worked for; filling in for;
    put|transfer|connect you to|with; through|over|along|married|belongs to; care|voicemail of;
    {_HANDED} it|that|this|them|everything to; make it out to; run|ran it|that|this by|past;
    leave|left it|that|message with; referred by; cc|attn|attention; call|calls me|him|her;
    hablar|hablo con; busco|dile|digale a; pregunte|pregunta por; se encuentra"""
_STRONG = Before(
    f"""this|it|that is|'s; i 'm|am; im|soy|habla|reach|reached|tell|ask|name;
    is this|that|it; are you; you 're; name of|,; {_GREETING}; {_GREETING} ,;
    thank you; thank you ,; thanks|you so|very much; thanks|you so|very much ,; looking for; told;
    good|great|nice one|day|night|weekend ,; take care ,; it|that 'd|would|'ll|will be; 's under;
    it|is|booked|be under; me|myself and; miss|missus|doctor|senor|senora|senorita|don|dona;
    {_PERSON_LEADS}; know any; 'm not; where|when 's|is; hijo|hija|esposo|esposa|hermano|hermana de;
    {_ROLE}; {_ROLE} ,|is|'s"""
)
_WEAK = Before(
    """to|with|for|from|by|and|or|is|was|be|'s|about|called|call|get|try|see|need|want|know|no|any;
    not|said|send|pay|email|text|let|have|con|de|grab|either|think|maybe|probably|just|if|when"""
)
expects_person = Before(_PERSON_LEADS)
# A question's subject, or whoever is to do something: "does miles work", "i'll have june drive".
leads_to_doer = Before("does|did|can|could|has|would|should; 'll|will|can|gonna have|get")
_HAILS = Before(
    """okay|ok|alright|perfect|great|yes|yeah|no|well|sure|so|right|listen|look|understand|problem;
    hang|hold on; thanks|hi|hello|hey|sorry; good|great|nice one|day|night|weekend;
    take care; see you"""
)
_ADDRESSES = After(".; you|your|what|how|i|we|let|can|could|do|did|are|would|thanks|thank")
_BIDDEN = Before("let|have|get|give|ask|tell|shoot|put")
_BIDDING = After("know; a call|ring|shout|text; on .|,|the; to call|sign; call|ring you|me")
_ABSENT = After("here; at this; lives|works|living|working")
_ANNOUNCES = After(
    "it 's; this is; i 'm; are|can|do|did|could|would you; what time|is|'s; how|from"
)
_NOT_A_PERSON = Before(
    """in|at|near|the|a|an|use|using|uses|via|on|visit; owner|behalf|city|town of;
    assistant|ai|calling|call|'m|'re|am|are|[name]|[contact]|here|agent|bot with|from;
    assistant|[name]|[contact] , with|from; switch|switched|moved|fly|travel to"""
)
_ASKED_FOR = After("there|in|available|around|home|free|still|working")
# Any of these words, just before an everyday word, can make a name of it.
LEAD_WORDS = _FIRM.last_words | _STRONG.last_words
_ANY_LEAD = LEAD_WORDS | _WEAK.last_words | _BIDDEN.last_words | FILLERS
_ADVERBS = frozenset(_ADVERB.split("|"))
_PAST = words("drove brought ran told gave sent took wrote bought sold saw found left met spoke")
_CONJUNCTIONS = words("and but so because if when since yeah well think")
_PAIRS = words("and or y")
PEOPLE = words("[name] [contact]")
FIRM_LEAD_WORDS = words("is 's mr mrs ms mister dr llamo es")

acts_as_person = After(
    f"""speaking|here|{_DOES}; {_ADVERB} {_DOES}|is; and i|me; who|that {_DOES};
    used to; no longer; will|'ll|can|would call|be|get|know|help|have; ring|call you;
    will|'ll|can visit|drop|bring|ring|phone|email;
    will|'ll|can sign|meet|come|let|send|answer|handle|take|pay; he|she; , he|she;
    is|'s|was|isn't not|out|in|here|away|off|busy|gone|on|at|with|my|our|the|his|her|who;
    's {_ROLE}|cell|number|phone|email|office|desk;
    in|from accounting|billing|sales|purchasing;
    in|at the office|front|back; can|could|would|should|might help|tell|do|know;
    'll|'d; no esta|se|trabaja|vive; salio|dijo|maneja|trabaja"""
)
can_follow_name = After(
    f""".|,|and|from|with|at|over|of|here|there|speaking|calling|please|i|is|'s|was|in|he|she|they;
    will|can|has|now|yeah|yes|thanks|okay|too|if|when|tomorrow|yesterday|last|while|instead|first;
    because|before|after|then|though|directly|earlier|isn't|wasn't|back|'ll|{_ADVERB};
    we|but|so|about|available|around|again|today|how|what|who|this|my|on|for|or|that|{_DOES}"""
)
is_human_verb = After(
    """said|says|told|asked|handles|owns|manages|retired|died|quit|wants|thinks|knows|decides;
    passed away; no longer; speaking|unavailable; here .|,; he|she; , he|she; is|'s my|our|out|away;
    runs|left|called|answered|signs|signed|stepped|referred|confirmed|requested;
    pays|orders|picks|drives|likes|prefers|speaks|lives|makes|approves|keeps|oversees|deals"""
)
introduces_self = After("here|speaking|calling|from|with")

# The words on either side of a place where no name can stand.
_REQUESTS = (
    (
        Before("stop|quit|don't|dont|never|not|ever|please|kindly|keep; no more"),
        After("me|us; my|this|our|the number|phone|name|house|cell|line; again|anymore"),
    ),
    (Before("stop|quit"), After(".|,|here|please|now")),
    (
        Before("off your|the; me|number|name from your; off of your|the; your calling|call"),
        After(".|,"),
    ),
    (Before("take|get me|us; take my|this number|name"), After("your|the|of|from")),
    (Before("remove|delete|lose my|this"), After(".|,|from|off|please")),
)
_BEFORE_REQUEST = frozenset().union(*[before.closers for before, _ in _REQUESTS])
_FROM_LIST = After("me|us off|from|out; my|this|our number|name off|from")

_PLACE_LEADS = words("san santa los las st saint fort lake mount port new north south east west")
_GIVES = words("give gives gave giving allow save saves buy")
_LOCATIVES = words("in near from of downtown outside")
_LANDMARKS = words("street avenue road boulevard city county valley airport station university")


class Cue(IntEnum):
    NONE = 0
    WEAK = 1  # "with ...": a person could stand here
    STRONG = 2  # "this is ...": a person usually does
    FIRM = 3  # "my name is ...": nothing else does


# Python 3.11 reads a member from its enum seven times as slowly as from a module.
NO_CUE, WEAK_CUE, STRONG_CUE, FIRM_CUE = Cue


def cue_at(line: Line, i: int) -> Cue:
    if line.words[i - 1] not in _ANY_LEAD:
        return NO_CUE
    if _FIRM(line, i):
        return NO_CUE if _NAME_OF_THING(line, i) else FIRM_CUE
    before = line.words[i - 1]
    if _STRONG(line, i) or (before in ("is", "'s") and _ASKED_FOR(line, i + 1)):
        return STRONG_CUE
    if is_bidden(line, i) or (before == "no" and line.joined(i) and _ABSENT(line, i + 1)):
        return STRONG_CUE
    return WEAK_CUE if _WEAK(line, i) else NO_CUE


def opens_as_subject(line: Line, i: int) -> bool:
    """Whether word i starts a clause and a verb with a tense comes next: "art ordered those"."""
    adverb = line.words[i + 1] in _ADVERBS
    verb = line.words[i + 1 + adverb]
    tensed = verb in _PAST or (len(verb) > 4 and verb.endswith(("ed", "s") if adverb else "ed"))
    opens = not line.joined(i) or line.words[i - 1] in _CONJUNCTIONS
    return opens and line.joined(i + 1) and tensed and line.words[i + 2 + adverb] in GRAMMAR


def is_inverted(line: Line, i: int) -> bool:
    """Whether word i is the subject of a question: "can drew call me"."""
    return not line.joined(i - 1) and leads_to_doer(line, i)


def is_bidden(line: Line, i: int) -> bool:
    """For "let drew know" and "give mark a call"."""
    return _BIDDEN(line, i) and _BIDDING(line, i + 1)


def is_hailed(line: Line, i: int) -> bool:
    """Whether word i stands where the listener's name does: "okay wade you're all set"."""
    return _HAILS(line, i) and _ADDRESSES(line, i + 1)


def opens_with_address(line: Line, i: int) -> bool:
    """For "mark it's tina", but not "mark it down"."""
    return not line.joined(i) and line.joined(i + 1) and _ANNOUNCES(line, i + 1)


def stands_in_request(line: Line, i: int) -> bool:
    """Whether word i is a misheard part of a request to stop: "don't Cole me again"."""
    if not line.joined(i):
        # "Remoof me from your list"
        return _FROM_LIST(line, i + 1)
    return line.words[i - 1] in _BEFORE_REQUEST and any(
        before(line, i) and after(line, i + 1) for before, after in _REQUESTS
    )


def is_paired_with_name(line: Line, i: int) -> bool:
    """Whether "and" or "or" ties word i to a name: "tom and ginger"."""
    if line.words[i - 1] in _PAIRS and line.words[i - 2] in PEOPLE:
        return True
    other = line.words[i + 2]
    named = other in PEOPLE or (other in GIVEN and other not in OFTEN_WORDS)
    return named and line.words[i + 1] in _PAIRS


def is_surely_name(line: Line, i: int) -> bool:
    """Whether word i carries on from the last word and can hardly be anything but a name."""
    return sort_of(line.words[i]) in ("name", "unknown") and line.joined(i)


def is_introduced_as_thing(line: Line, i: int) -> bool:
    """Whether word i is in a row of capitalised words that follows "in", "the" or the like."""
    start = i
    while start > i - 4 and line.joined(start) and line.is_capitalised(start - 1):
        start -= 1
    return _NOT_A_PERSON(line, start)


def is_place_or_firm(line: Line, i: int) -> bool:
    word, following = line.words[i], line.words[i + 1]
    before = line.words[i - 1] if line.joined(i) else ""
    if before in _PLACE_LEADS or (word in ("san", "santa") and line.joined(i + 1)):
        return True
    if following == "time" and line.joined(i + 1) and before not in _GIVES:
        return True  # "three o'clock, Tokyo time"
    if word in PLACES or f"{word} {following}" in PLACES or f"{before} {word}" in PLACES:
        placed = before in _LOCATIVES or line.words[i - 1] in PLACES
        return word not in NAMES or (placed and not is_surely_name(line, i + 1))
    if following in _LANDMARKS and line.joined(i + 1):
        return True
    if word in GIVEN:
        return before == "in" and line.words[i - 2] not in ("fill", "bring", "loop", "put")
    for j in range(i + 1, i + 4):
        following = line.words[j]
        capitalised = line.is_capitalised(j)
        if following in TRADES or (following in STREET_TYPES and following not in SURNAMES):
            verb = following in ("works", "books", "services", "run", "point", "close", "pass")
            if line.joined(j) and (capitalised or (j == i + 1 and not verb)):
                return True
        if not (capitalised and line.joined(j)):
            break
    return before in ("in", "near", "the") and not is_surely_name(line, i + 1)
