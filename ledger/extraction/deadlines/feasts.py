"""Rules for days that have a name: "Christmas Eve", "Good Friday", "Thanksgiving"."""

from datetime import date, timedelta
from functools import lru_cache, partial

from ledger.extraction.deadlines.dates import OF_YEAR, full_year
from ledger.extraction.deadlines.rewriting import Rules
from ledger.extraction.deadlines.values import Days, Now, Unit, Weekday

SUNDAY = Weekday(6)

# For each pattern, how a name starts in the holidays package, and the days from that holiday.
FEASTS = {
    "christmas|xmas eve": ("Christmas Eve", 0),
    "christmas|xmas [day]": ("Christmas Eve", 1),
    "boxing day": ("Christmas Eve", 2),
    "new_year(?:'?s)?_eve|nye": ("New Year's Eve", 0),
    "[the] new year(?:'?s)? [day]": ("New Year's Day", 0),
    r"[st|st_\.|saint] valentine(?:'?s)? day": ("Valentine's", 0),
    r"st|st_\.|saint patrick'?s|paddy'?s day": ("Saint Patrick's", 0),
    r"mlk|martin_luther_king [jr] [\.] day": ("Martin Luther King", 0),
    "mother'?s ['] day": ("Mother's", 0),
    "father'?s ['] day": ("Father's", 0),
    "memorial day": ("Memorial", 0),
    "independence day": ("Independence", 0),
    "labou?r day": ("Labor", 0),
    "halloween": ("Halloween", 0),
    "veteran'?s|remembrance ['] day": ("Veterans", 0),
    "thanksgiving [day]": ("Thanksgiving", 0),
    "black WEEKDAY": ("Thanksgiving", 1),
}


@lru_cache(maxsize=256)
def _date(name: str, year: int, country: str) -> date:
    """The day as the team's country keeps it, or else as the United States do."""
    import holidays

    for code in filter(None, (country.upper(), "US")):
        kinds = holidays.country_holidays(code).supported_categories
        kept = holidays.country_holidays(code, years=year, observed=False, language="en_US", categories=kinds)
        if days := [day for day in kept if any(each.startswith(name) for each in kept.get_list(day))]:
            return min(days)
    raise ValueError("the holiday is not kept in that year")


def _upcoming(name: str, offset: int, now: Now, year: str | None) -> Days:
    years = [full_year(now, year)] if year else [now.today.year, now.today.year + 1]
    days = [_date(name, each, now.calendar.country) + timedelta(offset) for each in years]
    return Days.one(next((day for day in days if day >= now.today), days[-1]))


rules = Rules()
for pattern, feast in FEASTS.items():
    rules(f"[this|next] {pattern} {OF_YEAR}", doubtful=True)(partial(_upcoming, *feast))


@rules(f"good (WEEKDAY) {OF_YEAR}", after="START|on|by|before|after|until|it|you", doubtful=True)
def good_friday(now: Now, weekday: Weekday, year: str | None) -> Days | None:
    return eastertide(now, weekday, year) if weekday.number == 4 else None


@rules(f"[this|next] easter [(WEEKDAY)] {OF_YEAR}", doubtful=True)
def eastertide(now: Now, weekday: Weekday | None, year: str | None) -> Days:
    return _upcoming("Good Friday", ((weekday or SUNDAY).number - 3) % 7 - 1, now, year)


@rules("(DAY) weekend", doubtful=True)
def long_weekend(now: Now, day: Days) -> Days:
    """The weekend beside a holiday, up to the holiday itself if that is a Monday."""
    last = day.last if day.last.weekday() == 0 else SUNDAY.on_or_after(day.last)
    return Days(day.first, last, Unit.WEEKEND)
