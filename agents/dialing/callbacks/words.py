"""Rewrites a turn in one plain spelling, so that the patterns for times need know only that one.

"Llámeme mañana a las cuatro" and "call me tomorrow at four" both become "call me tomorrow at 4".
"""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

_TOKEN = re.compile(
    r"""\d{4}-\d\d-\d\d | \d{1,2}/\d{1,2}(?:/\d{2,4})? | \d{1,2}[:.]\d\d(?!\d)
    | \d{1,9}(?:st|nd|rd|th)? | (?<=\d)\ ?[-\u2013]\ ?(?=\d)
    | [ap]\.\ ?m\b\.? | \[\w+\] | [^\W\d_]+(?:['\u2019][^\W\d_]+)?
    | [$.,;:?!\u2014\u2026] | \ -+\ """,
    re.VERBOSE | re.IGNORECASE,
)
_NUMBERS = {
    word: number
    for names in (
        """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
        fifteen sixteen seventeen eighteen nineteen twenty""",
        """cero uno dos tres cuatro cinco seis siete ocho nueve diez - doce trece catorce quince
        dieciseis diecisiete dieciocho diecinueve veinte veintiuno veintidos veintitres
        veinticuatro veinticinco veintiseis veintisiete veintiocho veintinueve treinta""",
    )
    for number, word in enumerate(names.split())
} | {"thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90, "cuarenta": 40}
_ORDINAL_NAMES = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh
    twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
_ORDINALS = {word: n for n, word in enumerate(_ORDINAL_NAMES.split(), 1)} | {"thirtieth": 30}
_PLURALS = (
    *("minutes", "hours", "days", "weeks", "weekends", "months", "years"),
    *("mornings", "afternoons", "evenings", "nights"),
)
_UNITS = {f"{n}{ending}" for n in range(1, 10) for ending in ("", "th")}
_CLITICS = {"s": "is", "d": "would", "ll": "will", "re": "are", "m": "am", "ve": "have"}

# "said, said = meant". The longest match wins. Spanish is put into English word by word.
_REWRITES = """
    uh, um, umm, er, erm, ah, eh, hmm, mm, pues = ; uh huh, mm hmm, mm hm, mhm = yes
    yeah, yep, yup, yeah no, yes no = yes; jan = january; feb = february; aug = august
    sept = september; oct = october; nov = november; dec = december; last thing = last-thing
    ok, alright, all right = okay; a m = am; p m = pm; o clock = oclock; til, till = until
    gimme = give me; let is, lets = let us; cannot, can not = cant; do not = dont; will not = wont
    does not = doesnt; is not, aint = isnt; im = i am; ive = i have; ill = i will
    thats = that is; shes = she is; hes = he is; its = it is
    tmrw, tomorow, tommorow, tomoz = tomorrow; arvo = afternoon
    tonite = tonight; midday, mid day, 12 noon = noon
    lunch time, lunch hour, lunch break = lunchtime
    mins, min = minute; hrs, hr = hour; week end = weekend; supper = dinner
    tues = tuesday; weds = wednesday
    thurs = thursday; anytime, any time = sometime; some time = sometime; midmorning = mid morning
    midafternoon = mid afternoon; midweek = mid week; 1th thing = first-thing; xmas = christmas
    a fortnight, fortnight = 2 week; a couple of, a couple, couple of, couple, a coupla = 2
    a few, few = 3; half an hour, a half hour, half hour, a half an hour = 30 minute
    an hour and a half, hour and a half, 1 and a half hour = 90 minute
    2 and a half hour = 150 minute; a quarter of an hour, quarter of an hour = 15 minute
    3 quarters of an hour = 45 minute; round about, roundabout, round = around
    to oclock, too oclock = 2 oclock; for oclock = 4 oclock; won oclock = 1 oclock
    ate oclock = 8 oclock; this after noon = this afternoon; tea time = teatime
    end of the business day, end of business, end of the work day, end of play = end of day
    manana = tomorrow; pasado manana = day after tomorrow; hoy = today; ahora, ahorita = now
    por la manana, en la manana, de la manana = in the morning; esta manana = this morning
    por la tarde, en la tarde, de la tarde = in the afternoon; esta tarde = this afternoon
    por la noche, en la noche, de la noche = at night; esta noche = tonight; mas tarde = later
    temprano, tempranito = early morning; a primera hora = first-thing; mediodia, medio dia = noon
    a las, a la, al, para las = at; como a las, a eso de las, sobre las, tipo = around
    a la una = at 1; a las once = at 11; y media = 30; y cuarto = 15; menos cuarto = minus 15
    menos = minus; despues de, despues del, despues de las, despues de la = after
    a partir de las, a partir del = from; antes de, antes del, antes de las = before
    hasta, hasta las, hasta el = until; entre, entre las = between; y, y las = and; o = or
    despues de comer, despues del almuerzo, despues de almorzar, despues de la comida = after lunch
    despues del trabajo = after work; en, dentro de, en unos, en unas = in; un, una = a
    un par de = 2; media hora = 30 minute; hora y media, una hora y media = 90 minute
    minuto, minutos, minutitos = minute; hora, horas, horita = hour; dia, dias = day
    semana, semanas = week; mes, meses = month; fin de semana = weekend; el, la = the; de, del = of
    proximo, proxima = next; este = this; primero = 1th; misma hora = same time
    semana que viene, semana que entra, otra semana, semana proxima = next week
    mes que viene, mes que entra = next month; fin de mes, finales de mes = end of the month
    lunes = monday; martes = tuesday; miercoles = wednesday; jueves = thursday; viernes = friday
    sabado = saturday; domingo = sunday; enero = january; febrero = february; marzo = march
    abril = april; mayo = may; junio = june; julio = july; agosto = august; septiembre = september
    octubre = october; noviembre = november; diciembre = december
    llameme, llamame, llame, llamen, llamenme, llamar, llamarme, llamarle, llamo, llama = call
    llamele, llamelo, llamela, marco, marcarle, marquele, intente = call
    marqueme, marcame, marque, marcar, hableme, hablame, llamarlo, llamarla = call
    no me llame, no me llames, no me llamen, no llame, no me marque = dont call
    no puedo = i cant
    no estoy, no esta = i am away; estoy ocupado, estoy ocupada = i am busy; trabajo = i work
    tengo = i have; salgo = i finish; regresa, vuelve, llega, llego, regreso = back; cuando = when
    andele, orale, bueno si = yes
    si, claro, vale, dale, de acuerdo, perfecto = yes; esta bien = is fine; mejor = better
    pero = but; le parece, que tal = how about; buenos dias, buenas tardes, buenas noches = hello
    good morning, good afternoon, good evening, good night = hello
"""
_MEANT = {
    tuple(said.split()): meant.split()
    for rule in re.split(r"[;\n]", _REWRITES)
    if rule.strip()
    for spellings, meant in [rule.split("=")]
    for said in spellings.split(",")
}
# The most words in a rewrite that starts with this word.
_REWRITE_SIZES = {said[0]: len(said) for said in sorted(_MEANT, key=len)}


def pattern(lines: str) -> re.Pattern[str]:
    """A regular expression over plain text. Spaces count, but line breaks and indents do not."""
    return re.compile(re.sub(r"\n *", "", lines))


@dataclass(slots=True)
class _Word:
    text: str
    # Where it stands in the turn.
    start: int
    end: int


class PlainText:
    """`text` has a space after every word. Any pause is ",", and every ordinal ends in "th"."""

    def __init__(self, turn: str) -> None:
        self._turn = turn
        said = [
            _Word(word, *token.span())
            for token in _TOKEN.finditer(turn)
            for word in _plain(token[0])
        ]
        self._words = _rewritten(_with_whole_numbers(said))
        self.size = len(self._words)
        self.text = "".join([f"{word.text} " for word in self._words])

    def quote(self, start: int, end: int) -> str:
        """The words behind `text[start:end]`, exactly as they stand in the turn."""
        first, last = self.text.count(" ", 0, start), self.text.count(" ", 0, end) - 1
        return self._turn[self._words[first].start : self._words[last].end]


@lru_cache(maxsize=4096)
def _plain(token: str) -> list[str]:
    word = unicodedata.normalize("NFKD", token.lower().replace("\u2019", "'"))
    word = word.encode("ascii", "ignore").decode().strip()
    if token.strip() in ("-", "\u2013") and len(token) < 3:
        return ["to"]
    if not any(map(str.isalnum, word)):
        return ["$" if word == "$" else "_" if token.isalpha() else ","]
    if word[0].isdigit():
        return [re.sub(r"st|nd|rd", "th", word).replace(".", ":")]
    stem, _, clitic = word.replace(".", "").replace(" ", "").partition("'")
    if clitic in _CLITICS:
        return [*_plain(stem), _CLITICS[clitic]] if stem else [_CLITICS[clitic]]
    word = stem + clitic
    if word.endswith("ish") and (word[:-3] in _NUMBERS or word == "noonish"):
        return [*_plain(word[:-3]), "ish"]
    if word in _ORDINALS:
        return [f"{_ORDINALS[word]}th"]
    return [word[:-1] if word.endswith(_PLURALS) else str(_NUMBERS.get(word, word))]


def _with_whole_numbers(said: list[_Word]) -> list[_Word]:
    """Joins "twenty five" into 25, "twenty first" into 21th, and "oh five" into 05."""
    words: list[_Word] = []
    for word in said:
        last = words[-1] if words and word.text in _UNITS else None
        if last and last.text in ("20", "30", "40", "50") and last.end - last.start > 2:
            words[-1] = _Word(last.text[0] + word.text, last.start, word.end)
        elif last and last.text == "oh" and len(words) > 1 and words[-2].text.isdigit():
            words[-1] = _Word(f"0{word.text}", last.start, word.end)
        else:
            words.append(word)
    return words


def _rewritten(said: list[_Word]) -> list[_Word]:
    texts = tuple([word.text for word in said])
    words: list[_Word] = []
    i = 0
    while i < len(said):
        size = _rewrite_size(texts, i) if texts[i] in _REWRITE_SIZES else 0
        if size:
            meant = _MEANT[texts[i : i + size]]
            words += [_Word(text, said[i].start, said[i + size - 1].end) for text in meant]
        elif texts[i] != "," or (words and words[-1].text != ","):
            words.append(said[i])
        i += size or 1
    return words


def _rewrite_size(texts: tuple[str, ...], i: int) -> int:
    """How many words the longest rewrite at word i takes; 0 if none fits."""
    size = min(_REWRITE_SIZES[texts[i]], len(texts) - i)
    while size and texts[i : i + size] not in _MEANT:
        size -= 1
    return size
