"""Rules for calendar dates: "Sept. the twenty-first", "5 June 2027", "28/10", "2027-01-05"."""

import re
from calendar import monthrange
from datetime import date, datetime

from ledger.extraction.deadlines.rewriting import Rules
from ledger.extraction.deadlines.values import Days, Month, Now

YEAR = r"(?:19|20)\d\d"
NUMBER = r"\d\d?(?:th)?"
NEAR_END = rf"[(?<!MONTH_)(?:between_|from_)?(?:the_)?{NUMBER}_(?:-|to|or|and|through|until)]"
NO_CLOCK = r"!am|pm|oclock|h|LENGTH"
OF_YEAR = rf"[(?:[,/-]_|of_|in_)?({YEAR}|'_\d\d|next_year|this_year)]"
RECENT_DAYS = 45

rules = Rules()
rules.respell(f"({YEAR}) [,|-|/] (MONTH) [-|/] ({NUMBER})", "{1} {2} {0}")
rules.respell(rf"(\d\d?) /|-|\. (\d\d?) /|-|\. ({YEAR})", "{0}/{1}/{2}")
rules.respell(r"(20\d\d)(0\d|1[0-2])([0-3]\d)", "{0}-{1}-{2}", after="START|on|by|before|you|it")


def full_year(now: Now, year: str) -> int:
    if year.endswith("year"):
        return now.today.year + year.startswith("next")
    digits = year.lstrip("' ")
    return datetime.strptime(digits, "%y").year if len(digits) == 2 else int(digits)


@rules(
    r"(\d\d?) -|/ (MONTH) -|/ (\d\d)",
    r"(\d\d?) (MONTH) ([23]\d) >END|\.|,|at",
    rf"{NEAR_END} [the] (?<!MONTH_)({NUMBER}) [of|-|/|\.|day_of] (MONTH) {OF_YEAR} !\d\d?th",
)
def day_of_month(now: Now, day: str, month: Month, year: str | None) -> Days:
    number = int(day.removesuffix("th"))
    if year:
        return Days.one(date(full_year(now, year), month.number, number))
    return Days.one(_next_anniversary(now.today, month.number, number))


@rules(
    rf"(MONTH) [the|-|/] [{NUMBER}_(?:-|to|or|and|through|until)(?:_the)?] ({NUMBER}) {NO_CLOCK} {OF_YEAR}",
    doubtful=False,
)
def month_and_day(now: Now, month: Month, day: str, year: str | None) -> Days:
    return day_of_month(now, day, month, year)


@rules(rf"({YEAR}[-/.]\d\d?[-/.]\d\d?)", r"(\d\d?[-/.]\d\d?[-/.]\d{4})")
@rules(r"(\d\d?[-/.]\d\d?[-/.]\d\d)", doubtful=True)
def numeric(now: Now, figures: str) -> Days:
    first, second, third = re.split("[-/.]", figures)
    if len(first) == 4:
        return day_of_month(now, third, Month(int(second)), first)
    return day_and_month(now, first, second, third)


@rules(r"(\d\d?) - (1[3-9]|2\d|3[01]) !am|pm|h", after="on|WEEKDAY", doubtful=True)
@rules(r"!24/7 (\d\d?)/(\d\d?)", doubtful=True)
@rules(r"(1[3-9]|2[4-9]|3[01])\.(0\d|1[0-2])", after="on|by|WEEKDAY", doubtful=True)
def day_and_month(now: Now, first: str, second: str, year: str | None = None) -> Days:
    is_day_first = int(first) > 12 or (now.calendar.day_first and int(second) <= 12)
    day, month = (first, second) if is_day_first else (second, first)
    return day_of_month(now, day, Month(int(month)), year)


def _next_anniversary(today: date, month: int, day: int) -> date:
    """A date that has only just passed is meant as a past one, not as next year's."""
    for year in range(today.year - 1, today.year + 5):
        if day <= monthrange(year, month)[1] and (today - date(year, month, day)).days <= RECENT_DAYS:
            return date(year, month, day)
    raise ValueError("no such date")
