"""Rules for a time zone named after a clock time: "ET", "UTC+2", "London time"."""

from datetime import UTC, timedelta, timezone
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from ledger.extraction.deadlines.rewriting import Rules
from ledger.extraction.deadlines.values import Now, Zone

# People write "EST" all summer, so an abbreviation names a place and not a fixed offset.
ZONES = {
    name.replace("_", " "): key
    for key, names in {
        "UTC": "utc gmt z zulu",
        "America/New_York": "et est edt eastern east_coast ny nyc",
        "America/Chicago": "ct cst cdt central",
        "America/Denver": "mt mst mdt mountain",
        "America/Los_Angeles": "pt pst pdt pacific west_coast california",
        "America/Anchorage": "akst akdt",
        "America/Halifax": "ast adt atlantic",
        "America/Sao_Paulo": "brt",
        "Pacific/Honolulu": "hst",
        "Europe/London": "bst uk british",
        "Europe/Paris": "cet cest central_european",
        "Europe/Athens": "eet eest eastern_european",
        "Europe/Moscow": "msk",
        "Africa/Johannesburg": "sast",
        "Asia/Dubai": "gst",
        "Asia/Karachi": "pkt",
        "Asia/Kolkata": "ist india indian",
        "Asia/Singapore": "sgt",
        "Asia/Hong_Kong": "hkt",
        "Asia/Manila": "pht",
        "Asia/Shanghai": "beijing china",
        "Asia/Tokyo": "jst japan",
        "Asia/Seoul": "kst",
        "Australia/Perth": "awst",
        "Australia/Adelaide": "acst acdt",
        "Australia/Sydney": "aest aedt aet",
        "Pacific/Auckland": "nzst nzdt nzt",
    }.items()
    for name in names.split()
}
NAME = "|".join(sorted(ZONES, key=len, reverse=True)).replace(" ", "_")
OFFSET = r"(\+|-) (\d\d?):?(\d\d)?"
AFTER_CLOCK = r"CLOCK|PART [DAY] [\(|,]"

offsets = Rules()
rules = Rules()


@offsets(f"utc|gmt {OFFSET}")
@offsets(r"(\+|-) (\d\d):?(\d\d)", after=r"\d\d:\d\d:[\d.]+|t_\d\d:\d\d|\d\d:\d\d(?=_\+)")
def offset(now: Now, sign: str, hours: str, minutes: str | None) -> Zone:
    size = timedelta(hours=int(hours), minutes=int(minutes or 0))
    return Zone(timezone(size if sign == "+" else -size))


@rules(rf"[us] ({NAME}) [standard|daylight|summer] [time]", after=AFTER_CLOCK)
def named(now: Now, name: str) -> Zone:
    # "IST" in Dublin and "CST" in Shanghai are the speaker's own.
    if name == (now.at.tzname() or "").lower():
        return Zone(now.at.tzinfo)
    return Zone(UTC if ZONES[name] == "UTC" else ZoneInfo(ZONES[name]))


rules.define(Zone(None), "my|our|local time", after=AFTER_CLOCK)


@rules(r"!in|on|this|next|that|the|a|at|for ((?:[a-z]+_)?[a-z]+) time", after=r"CLOCK [DAY] [\(|,]")
def city(now: Now, name: str) -> Zone | None:
    if name in _cities():
        return Zone(ZoneInfo(_cities()[name]))
    if " " in name:
        return None
    raise ValueError("the zone is unknown")


@cache
def _cities() -> dict[str, str]:
    keys = sorted(key for key in available_timezones() if "/" in key)
    return {key.rpartition("/")[2].replace("_", " ").lower(): key for key in keys}
