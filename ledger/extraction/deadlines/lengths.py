"""Rules for amounts and lengths of time: "a couple of days", "3-5 business days", "an hour and a half"."""

from math import ceil

from ledger.extraction.deadlines.rewriting import Rules
from ledger.extraction.deadlines.values import Length, Now

AMOUNT = r"\d+(?:\.\d+)?"
UNIT = r"(?:second|minute|hour|day|week|fortnight|month|year|decade|weekday)"
COUNTED = f">{UNIT}s?|business"
SECONDS = {"second": 1, "minute": 60, "hour": 3600}
DAYS = {"day": 1, "week": 7, "fortnight": 14}
MONTHS = {"month": 1, "quarter": 3, "year": 12, "decade": 120}
LETTERS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks", "bd": "weekdays"}
WITHIN = "in|within|about|next|under|than|after"
NEAR_END = rf"[between_{AMOUNT}_and|(?:{AMOUNT}|a)_(?:-|to|or|about)|1(?=_2)|2(?=_3)|3(?=_[45])]"
EXACTLY = "more|full|whole|calendar|business"

rules = Rules()
rules.respell(r"2_thousand(?:_and)?|20(?=_[23]) (\d\d) !am|pm", "20{0}")
rules.respell(
    r"([01]\d|2[0-3])([0-5]\d) hours|h", "{0}:{1}", after="at|by|before|around|tomorrow|today|WEEKDAY"
)
rules.respell(r"(1\d|2[0-3]) hundred [hours]", "{0}:00", after="at|by")
rules.respell(r"(\d+) \( \d+ \)", "{0}")
rules.respell("business|week day(s?)", "weekday{0}")
rules.respell("workday(s?)", "weekday{0}")
rules.respell(f"[a] couple [of] [more] {COUNTED}", "2")
rules.respell(f"[a] few [of] [more] {COUNTED}", "3")
rules.respell(f"[a] dozen {COUNTED}", "12")
rules.respell(rf"(\d+) and_a_half|and_1/2|1/2|½ {COUNTED}", "{0}.5")
rules.respell(r"\d/(\d+) >weekdays|days|weeks|hours|months", "{0}")
rules.respell(f"a ({UNIT}) and a half", "1.5 {0}s")
rules.respell(rf"(\d+) ({UNIT})s? and a half", "{0}.5 {1}s")
rules.respell(r"(\d+) h (\d\d) [m|minutes?]", "{0} hours {1} minutes", after=WITHIN)
rules.respell(r"(a|\d+) hours? and ([1-5][05]) >END|\.|,", "{0} hours {1} minutes", after=WITHIN)
rules.respell("sec|2th !of|MONTH|WEEKDAY", "seconds", after=r"in|within \d+")
rules.respell(rf"a (\d+) [-] ({UNIT}) period|window|timeframe|time_frame", "{0} {1}s", after="within")
rules.respell(rf"a|1|(?:the_)?next ({UNIT}) or (\d)", "{1} {0}s")
rules.respell(f"the next ({UNIT}) !of", "1 {0}", after="in|within|over")
rules.respell("[the] hour", "1 hours", after="within|inside")


@rules(r"(a|\d) hundred [and] [(\d\d?)]")
def hundreds(now: Now, count: str, rest: str | None) -> str:
    return str(100 * (1 if count == "a" else int(count)) + int(rest or 0))


@rules(r"(s|m|h|d|w|bd)", after=rf"{WITHIN} [{AMOUNT}_(?:-|to)] {AMOUNT}")
def unit_letter(now: Now, letter: str) -> str:
    return LETTERS[letter]


@rules(rf"[a|1] (half|1/2|½|quarter|1/4|3_quarters|3/4) [of] [a] ({UNIT})")
def fraction(now: Now, share: str, unit: str) -> Length:
    shares = {"quarter": 0.25, "1/4": 0.25, "3 quarters": 0.75, "3/4": 0.75}
    return _length(shares.get(share, 0.5), unit)


@rules(rf"{NEAR_END} ({AMOUNT}) business hours?")
def business_hours(now: Now, amount: str) -> Length:
    """Support desks call a business day "24 business hours". Other counts depend on opening times."""
    days, rest = divmod(float(amount), 24)
    if rest:
        raise ValueError("opening times are unknown")
    return Length(business_days=int(days))


@rules(rf"{NEAR_END} (a|{AMOUNT}) [{EXACTLY}] ({UNIT}) [time]", doubtful=True)
@rules(rf"{NEAR_END} (a|{AMOUNT}) [{EXACTLY}] ({UNIT}|quarter)(?:s|_?'s(?=_time)) ['_time|time] !'")
def length(now: Now, amount: str, unit: str) -> Length:
    """A range counts to its far end. A singular unit may describe something else: "in 24 hour format"."""
    return _length(1 if amount == "a" else float(amount), unit)


rules.respell("LENGTH -|to|or (LENGTH)", "{0}")


@rules("(LENGTH) [,] [and] (LENGTH) [(?:,_)?(?:and_)?(LENGTH)]")
def total(now: Now, *lengths: Length | None) -> Length:
    return sum(filter(None, lengths), Length())


def _length(amount: float, unit: str) -> Length:
    if unit in SECONDS:
        return Length(seconds=round(amount * SECONDS[unit]))
    if unit == "day" and amount % 1:
        return Length(seconds=round(amount * 24 * 3600))
    if unit in DAYS:
        return Length(days=ceil(amount * DAYS[unit]))
    if unit in MONTHS:
        months, rest = divmod(amount * MONTHS[unit], 1)
        return Length(months=int(months), days=round(rest * 30))
    return Length(business_days=ceil(amount))
