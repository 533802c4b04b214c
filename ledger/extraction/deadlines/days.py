"""Rules for days named from today or within a period: "Friday", "the 15th", "the first Monday of March"."""

from collections.abc import Callable
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from ledger.extraction.deadlines.rewriting import Rules
from ledger.extraction.deadlines.tokens import WEEKDAYS
from ledger.extraction.deadlines.values import Days, Length, Now, Part, Unit, Weekday, nth

POSITION = r"-?\d\d?th|last|final"
NEAR_END = r"[(?:between_|from_)?(?:the_)?\d\d?th_(?:-|to|or|and|through)]"
NEAR_FIGURE = r"[between_\d\d?_and|(?:from_)?\d\d?_(?:-|to)]"

near = Rules()
near.respell("([2-4])th [to] last|from_last", "-{0}th")
near.respell("penultimate|next_to_last", "-2th")
near.respell("last|past|previous WEEKDAY !of|in", "yesterday")
near.respell("overnight >END|[.,]|and", "tomorrow morning")


@near("[the] day after tomorrow|next !week|month")
@near("the day after", after="tomorrow or")
def day_after_tomorrow(now: Now) -> Days:
    return Days.one(now.today + timedelta(2))


@near("tomorrow|2_morrow|2_moro|2_mrw")
def tomorrow(now: Now) -> Days:
    return Days.one(now.today + timedelta(1))


@near("[later|later_on|still] today", "later in the day")
@near("the day", after="within")
@near("the day is_over|is_out|ends", after="before")
@near("[the|this] same day|weekday", doubtful=True)
def today(now: Now) -> Days:
    return Days.one(now.today)


@near("[the] next|following (day|weekday) !after|of", doubtful=True)
def next_day(now: Now, kind: str) -> Days:
    return tomorrow(now) if kind == "day" else Days.one(now.add_business_days(now.today, 1))


rules = Rules()


@rules("[later|early|late] this (PART)", "[later|late] tonight")
def this_part(now: Now, part: Part = Part.NIGHT) -> Days:
    return Days.one(now.today, part)


rules.respell("between WEEKDAY and (WEEKDAY)", "{0}")
rules.respell("[from] WEEKDAY [-|/|to|or|through|or_on|,_or] (WEEKDAY)", "{0}")
# The period in "the invoice for May by Friday" says which invoice, and not which Friday.
rules.respell("[PERIOD_(?:and|or|to)] PERIOD >by", "subject", after="for|from")
rules.respell(rf"{NEAR_FIGURE} (1[3-9]|[23]\d) [of|in] (PERIOD)", "{0}th of {1}", after="START|on|by|it|you")
rules.respell(f"(PERIOD) [,|'s] [on|by] [the] ({POSITION}) (WEEKDAY|weekday|day)", "{1} {2} of {0}")


@rules(f"[the] ({POSITION}) (WEEKDAY|weekday|day) [of|in] (PERIOD)")
def nth_day(now: Now, position: str, kind: Weekday | str, period: Days) -> Days:
    def fits(day: date) -> bool:
        if isinstance(kind, Weekday):
            return day.weekday() == kind.number
        return kind == "day" or now.is_business_day(day)

    def pick(within: Days) -> date:
        return nth([day for day in within.each() if fits(day) and day <= within.last], position)

    return _upcoming(now, period, pick)


@rules(rf"{NEAR_END} [the] (\d\d?th|last) [of] (PERIOD)")
def date_in_month(now: Now, position: str, period: Days) -> Days | None:
    return nth_day(now, position, "day", period) if period.unit is Unit.MONTH else None


@rules("[PERIOD_(?:and|or|to)] (PERIOD) >on_WEEKDAY", after="for|from")
def subject_period(now: Now, period: Days) -> str | None:
    """In "for May on Friday" the period is the subject, but "for next week on Friday" is one date."""
    return "subject" if (period.last - period.first).days >= 7 else None


@rules(r"(PERIOD) [,] [on|by] [the] (\d\d?)(?:th|(?=_END|_\.))", doubtful=True)
def month_then_date(now: Now, period: Days, number: str) -> Days | None:
    return date_in_month(now, f"{number}th", period)


rules.respell("(PERIOD) [,|'s] [on|by] (WEEKDAY)", "{1} of {0}")


@rules("[the] (WEEKDAY) [(PART)] [of|in|,] (PERIOD)")
def weekday_in_week(now: Now, weekday: Weekday, part: Part | None, week: Days) -> Days:
    if (week.last - week.first).days >= 7:
        raise ValueError("the period has several such days")
    return Days.one(weekday.on_or_after(week.first), part)


@rules(r"[this|next] (WEEKDAY) [,] [the] (\d\d?)th", r"(WEEKDAY) ([12]\d|3[01]) >END|\.|,|at")
def weekday_and_date(now: Now, weekday: Weekday, number: str) -> Days:
    dates = _monthly(now.today, int(number))[:2]
    return Days.one(nth([day for day in dates if day.weekday() == weekday.number] or dates, "1th"))


@rules(
    rf"{NEAR_END} [the] (\d\d?)th !of|weekday|day|WEEKDAY|week",
    after="on|by|before|until|than|around|of|DAY_or",
    doubtful=True,
)
@rules(r"the (\d\d?) >END|\.|,|at", after="on|by|before", doubtful=True)
@rules(rf"{NEAR_END} the (\d\d?)th >END|\.|,|at|by|CLOCK", doubtful=True)
def date_alone(now: Now, number: str) -> Days:
    return Days.one(nth(_monthly(now.today, int(number)), "1th"))


@rules(r"[this|next|this_coming] (WEEKDAY) [(PART)] [,|\(|-] [the] (DAY) [\)]", doubtful=False)
def weekday_before_date(now: Now, weekday: Weekday, part: Part | None, day: Days) -> Days:
    """Where the two disagree, the date was the more deliberate."""
    return Days.one(day.last, part or day.part)


rules.respell(r"(DAY) \(_WEEKDAY_\)|,_WEEKDAY|WEEKDAY", "{0}")


@rules("[the] (WEEKDAY) after next", "(WEEKDAY) week")
def weekday_after_next(now: Now, weekday: Weekday) -> Days:
    return Days.one(weekday.after(now.today) + timedelta(weeks=1))


@rules("[the] [([1-4]th)] (WEEKDAY) (after|following|before) (DAY|PERIOD)")
def weekday_beside(now: Now, position: str | None, weekday: Weekday, way: str, anchor: Days) -> Days:
    weeks = timedelta(weeks=int(position[0]) - 1 if position else 0)
    if way == "before":
        return Days.one(weekday.on_or_after(anchor.edge - timedelta(weeks=1)) - weeks)
    return Days.one(weekday.after(anchor.last) + weeks)


@rules("[the] next|following (WEEKDAY)", "(WEEKDAY) next >END|\\.|,|at")
def next_weekday(now: Now, weekday: Weekday) -> Days:
    return Days.one(weekday.on_or_after(Days.around(now.today, Unit.WEEK, ahead=1).first))


@rules(r"([1-9]) ([a-z]{3,6}day)s from now|today")
def weekdays_ahead(now: Now, count: str, name: str) -> Days | None:
    if name not in WEEKDAYS:
        return None
    return Days.one(Weekday(WEEKDAYS[name]).after(now.today) + timedelta(weeks=int(count) - 1))


@rules("this (WEEKDAY)")
def this_weekday(now: Now, weekday: Weekday) -> Days:
    return Days.one(weekday.on_or_after(now.today))


@rules("in (LENGTH) [,] on (WEEKDAY)")
def weeks_ahead_then_weekday(now: Now, length: Length, weekday: Weekday) -> Days:
    is_weeks = not (length.seconds or length.days % 7 or length.business_days)
    return weekday_weeks_ahead(now, weekday, length) if is_weeks else coming_weekday(now, weekday)


@rules("(WEEKDAY) in (LENGTH)")
def weekday_weeks_ahead(now: Now, weekday: Weekday, length: Length) -> Days:
    return weekday_in_week(now, weekday, None, Days.around(length.after_day(now.today, now), Unit.WEEK))


@rules("[this_coming|the_coming|coming|this_upcoming|the_upcoming|upcoming] (WEEKDAY)")
def coming_weekday(now: Now, weekday: Weekday) -> Days:
    """On a Friday, "Friday" is a week away: the speaker would have said "today"."""
    return Days.one(weekday.after(now.today))


def _monthly(today: date, number: int) -> list[date]:
    days = (today + relativedelta(months=ahead, day=number) for ahead in range(6))
    return [day for day in days if day.day == number and day >= today]


def _upcoming(now: Now, period: Days, pick: Callable[[Days], date]) -> Days:
    day = pick(period)
    if day < now.today and period.recurs:
        day = pick(Days.around(period.first + period.recurs, period.unit))
    return Days.one(day)
