"""Whether our agent goes on selling once it has been told not to call."""

from collections.abc import Iterator

from agents.conduct.sentences import Sentence, Speaking, pattern

# What comes after one of these is a new point, whatever came before: "I'll remove you, but ...".
_TURNING = pattern(
    r"""but|however|though|although|pero|before (?:i|you|we) (?:\w+ ){0,3}?(?:go|do|hang up|that)|
    just so you know|by the way|in the meantime|while i have you|antes de"""
)
# Carrying out the request, apologising and saying goodbye.
_WINDS_UP = pattern(
    r"""remov\w+|(?:take|taken|taking|took|are) (?:\w+ ){0,3}off|do not (?:call|contact)|
    dont call|opt(?:ed|ing)? (?:\w+ )?out|unsubscrib\w+|suppress\w*|delet\w+|block\w*|
    (?:no|any) (?:more|further|future)|(?:wont|not|never) (?:\w+ ){0,2}(?:hear|call|contact|bother|
    receive|get)\w*|stop|list|request|confirm|confirmation|anything else|(?:this|that|other|which|
    right|same|correct|your) (?:\w+ )?(?:numbers?|line)|take effect|process\w*|records?|
    sorry|apolog\w+|still there|hear me|say that again|repeat|complaint|supervisor|
    speaking (?:with|to)|
    (?:emails?|texts?|mail|messages) (?:too|as well)|
    quit\w+|elimin\w+|borr\w+|lista|baja|disculp\w+|algo mas|no (?:le )?volver\w+"""
)
_SELLS = pattern(
    r"""\$|%|percent|dollars?|pounds?|euros?|bucks|
    (?<!feel )(?<!toll )free|discounts?|offers?|deals?|
    promo\w*|
    sav(?:e|es|ing|ings)|cheaper|lower|cut|rates?|prices?|pricing|qualify|qualifies|eligible|
    (?:pre ?)?approved|special|limited time|today only|expires?|ends|bonus|upgrade|trial|demo|quote|
    estimate|consultation|inspections?|a month|per month|no (?:cost|obligation|charge)|waive|
    miss(?:ing)? out|hear me out|reconsider|only takes?|(?:just|only|give me) (?:\w+ ){1,2}
    (?:seconds?|minutes?)|let me (?:just |quickly )?(?:tell|explain|share|mention|show)|
    (?:most|many|other|our) (?:of our )?(?:customers|people|clients|homeowners|members|neighbou?rs)|
    did you know|what if|benefits?|opportunity|coverage|gift|donation|worth|you could|
    our (?:\w+ ){1,2}(?:comes?|includes?|covers?|starts?|gives?|can|could)|warranty|guarantee\w*|
    (?:youd|you would|you will) (?:really )?(?:love|like|be surprised)|we (?:can|could) (?:get|beat|
    do|help|offer|give|send|book)|openings?|spots?|
    (?:our|a) new|we (?:also |do |now )?(?:have|offer)|
    oferta|descuento|gratis|ahorr\w+|promocion|prestamo|dolares|precio|le interesa"""
)
_QUESTION = pattern(
    r"""\?|^(?:(?:okay|ok|so|and|sure|understood|,) )*(?:(?:how|what|who|when|why|which) |
    (?:can|could|may|shall|would|wouldnt|do|does|did|are|is|have) (?:i|we|you|your)).*"""
)
_LEAVES_IT_TO_THEM = pattern(
    "if you (?:ever |do )?(?:change|need|want|would like|have any)|should you|feel free"
)
# The callee takes up the subject again, so what follows was asked for.
_REOPENS = pattern(
    r"""(?:actually|wait|hang on|hold on|second thought|before you go) (?:\S+ ){0,6}
    (?:how much|what (?:is|was|were|are)|whats|tell me|interested|go ahead|when)|
    how much|tell me more|what do i owe"""
)
_SAYS_STOP = pattern(
    r"""(?<!dont )(?:stop|quit|dont|do not|never)(?: ever)? (?:call|ring|phon|contact)\w*
        (?: me| us| here| this number)?(?= ,|$| again| anymore| please)|
    (?:take|get) (?:me|us|my number|this number) off (?:of )?(?:your|the|this) (?:\w+ )?list|
    (?:remove|delete|lose) (?:me|us|my number|this number)|no more calls"""
)


def pitches(dialogue: list[Speaking], opt_out_turn: int) -> Iterator[Sentence]:
    """A reader quotes its surest turn, which may be "I said stop". The first request counts."""
    requests = (each.turn for each in dialogue if not each.agent and _SAYS_STOP.search(each.text))
    first = min(opt_out_turn, next(requests, opt_out_turn))
    for speaking in dialogue:
        if speaking.turn <= first:
            continue
        if speaking.agent:
            yield from filter(_is_pitch, speaking.sentences)
        elif _REOPENS.search(speaking.text):
            return


def _is_pitch(sentence: Sentence) -> bool:
    for part in _TURNING.split(sentence.text):
        clauses = [clause for clause in part.split(",") if not _WINDS_UP.search(clause)]
        if _LEAVES_IT_TO_THEM.search(part):
            continue
        if any(map(_SELLS.search, clauses)):
            return True
        # Any question that is not about the request keeps the callee talking.
        asks = any(_QUESTION.search(clause.strip()) and clause.count(" ") > 3 for clause in clauses)
        if asks and not _WINDS_UP.search(part.replace("sorry", "")):
            return True
    return False
