"""Where in a sentence a person's name stands, and where a town's or a firm's does."""

from enum import IntEnum

from agents.redaction.addresses import STREET_TYPES
from agents.redaction.lexicon import GIVEN, NAMES, PLACES, SURNAMES, TRADES, Sort, sort_of, words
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
    broker buyer treasurer roommate cfo ceo gm esposa esposo hijo hija hermano hermana socio jefe"""
)
_ROLE = "|".join(ROLES)
_GREETING = "hi|hello|hey|thanks|bye|goodbye|sorry|morning|afternoon|evening|hola|gracias"
_DOES = (
    "said|says|told|asked|handles|handled|runs|owns|manages|works|worked|left|quit|retired|passed"
    "|died|moved|sold|called|mentioned|wants|thinks|knows|decides|deals|takes|does|doesn't|did"
    "|went|stepped|confirmed|agreed|requested|answered|signs|makes|gave|declined|provided"
)

_FIRM = Before(
    """mr|mrs|ms|mx|mister|dr|sr|sra|named|nombre|apellido; me llamo; se llama; go|goes by;
    nombre|apellido es; name|surname is|'s|was; first|last|middle|maiden name;
    first|last|middle|maiden name ,"""
)
_NAME_OF_THING = Before("business|company|store|street|shop|brand|product|plan name is|'s|was")
_STRONG = Before(
    f"""this|it|that is|'s; i 'm|am; im|soy|habla|reach|reached|tell|ask|name|attention|attn;
    is this|that|it; are you; you 're; name of|,; care of; call me; {_GREETING}; {_GREETING} ,;
    thank you; thank you ,; speak|speaking|spoke|talk|talking|talked|meet|meeting|check to|with;
    ask|asked|asking|calling|looking|message for; put|transfer|connect you to|with; through to;
    miss|missus|doctor|senor|senora|senorita|don|dona; hablar|hablo con; busco a; se encuentra;
    {_ROLE}; {_ROLE} ,|is|'s"""
)
_WEAK = Before(
    """to|with|for|from|by|and|or|is|was|be|'s|about|called|call|get|try|see|need|want|know|no|any;
    not|said|send|pay|email|text|let|have|con|de"""
)
_NOT_A_PERSON = Before(
    """in|at|near|the|a|an|use|using|uses|via|on|visit; owner|behalf|city|town of;
    assistant|ai|calling|call|'m|'re|am|are|[name]|[contact]|here|agent|bot with|from;
    assistant|[name]|[contact] , with|from; switch|switched|moved|fly|travel to"""
)
_ASKED_FOR = After("there|in|available|around|home|free|still|working")
# Any of these words, just before an everyday word, can make a name of it.
LEAD_WORDS = _FIRM.last_words | _STRONG.last_words
FIRM_LEAD_WORDS = words("is 's mr mrs ms mister dr llamo es")

acts_as_person = After(
    f"""speaking|here|{_DOES}; used to; no longer; will|'ll|can|would call|be|get|know|help|have;
    ring|call you; will|'ll|can visit|drop|bring|ring|phone|email;
    will|'ll|can sign|meet|come|let|send|answer|handle|take|pay; he|she; , he|she;
    is|'s|was|isn't not|out|in|here|away|off|busy|gone|on|at|with|my|our|the|his|her|who;
    's {_ROLE}|cell|number|phone|email|office|desk; in accounting|billing|sales|purchasing"""
)
can_follow_name = After(
    f""".|,|and|from|with|at|over|of|here|there|speaking|calling|please|i|is|'s|was|in|he|she|they;
    will|can|has|now|yeah|yes|thanks|okay|too|if|when|tomorrow;
    we|but|so|about|available|around|again|today|how|what|who|this|my|on|for|or|that|{_DOES}"""
)
introduces_self = After("here|speaking|calling|from|with")

_PLACE_LEADS = words("san santa los las st saint fort lake mount port new north south east west")
_LOCATIVES = words("in near from of downtown outside")
_LANDMARKS = words("street avenue road boulevard city county valley airport station university")


class Cue(IntEnum):
    NONE = 0
    WEAK = 1  # "with ...": a person could stand here
    STRONG = 2  # "this is ...": a person usually does
    FIRM = 3  # "my name is ...": nothing else does


def cue_at(line: Line, i: int) -> Cue:
    if _FIRM(line, i):
        return Cue.NONE if _NAME_OF_THING(line, i) else Cue.FIRM
    if _STRONG(line, i) or (line.words[i - 1] in ("is", "'s") and _ASKED_FOR(line, i + 1)):
        return Cue.STRONG
    return Cue.WEAK if _WEAK(line, i) else Cue.NONE


def is_surely_name(line: Line, i: int) -> bool:
    """Whether word i carries on from the last word and can hardly be anything but a name."""
    return sort_of(line.words[i]) in (Sort.NAME, Sort.UNKNOWN) and line.joined(i)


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
