"""Times as the store keeps them: UTC, in one ISO 8601 spelling, so that they sort as plain strings."""

from datetime import UTC, datetime, timedelta


def stamp(moment: datetime) -> str:
    """Spell a moment as `2026-03-01T10:00:00.000Z`. One with no zone is taken as local time."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def now() -> str:
    """The present moment. Call it as `clock.now()`, so that tests can stop the clock."""
    return stamp(datetime.now(UTC))


def parse(time: str) -> datetime:
    return datetime.fromisoformat(time)


def days_ago(days: float) -> str:
    """More than a century counts as one, which is before every log."""
    return stamp(parse(now()) - timedelta(days=min(days, 36_500)))
