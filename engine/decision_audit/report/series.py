"""A series of audits on one page: what it recommends now, and how value, verdict and promises went over time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby

from decision_audit.report.audit.follow_up import promise_rows
from decision_audit.report.audit.opening import evidence_of, gain_stat
from decision_audit.report.candidates import title
from decision_audit.report.charts.axis import Axis
from decision_audit.report.charts.lines import Line, LineChart, Panel
from decision_audit.report.charts.rows import RowChart
from decision_audit.report.outline import Chapter, Figure, Identity, Note, Notes, Opening, Stat
from decision_audit.report.rendering import render_page
from decision_audit.schema.base import Interval
from decision_audit.schema.follow_up import FollowUp
from decision_audit.schema.judgement import Candidate, Verdict
from decision_audit.schema.request import AuditRequest
from decision_audit.units import Measure
from decision_audit.wording import describe

TONES = {"clear": "info", "leaning": "caution", "untested": "caution", "void": "fail"}
PROMISES = {"held": "The promise held", "fell_short": "It fell short", "cannot_tell": "Cannot be told"}
MOST_CAMPAIGNS_SHOWN = 12


@dataclass(frozen=True)
class SeriesAudit:
    number: int  # in its series, from 1
    identity: Identity
    request: AuditRequest
    verdict: Verdict
    candidates: list[Candidate]
    standing: str | None  # what the series recommended after it
    changed: bool
    follow_up: FollowUp | None

    @property
    def value(self) -> Interval | None:
        """Release 0.1.0 gave a verdict no value of its own."""
        chosen = (each.value for each in self.candidates if each.name == self.verdict.deploy)
        return self.verdict.value or next(chosen, None)

    @property
    def gains(self) -> Interval | None:
        """Treating nobody is the yardstick, and has none."""
        return None if self.verdict.deploy == "nobody" else self.value

    @property
    def level(self) -> str:
        return evidence_of(self.verdict).level

    @property
    def measure(self) -> Measure:
        return Measure.of_value(self.request)

    @property
    def made(self) -> datetime:
        assert self.identity.made
        return self.identity.made


def render_series(name: str, audits: Sequence[SeriesAudit]) -> str:
    """The earliest audit comes first. Values share a chart only while they count the same thing."""
    spells = [list(spell) for _, spell in groupby(reversed(audits), _counted)]
    values = [figure for spell in spells if (figure := _values(spell[::-1], alone=len(spells) == 1))]
    promises = [figure for spell in spells if (figure := _promises(spell))]
    none = "None has been followed up. After a list with exploration, send its outcomes to see what it delivered."
    return render_page(
        _opening(name, audits),
        [
            Chapter("value", "What has the verdict been worth?", values),
            Chapter("promises", "Did the campaigns deliver?", promises or [Figure("No campaign yet", none)]),
            Chapter("verdicts", "What did each audit say?", [_verdicts(audits)]),
        ],
    )


def _counted(audit: SeriesAudit) -> tuple[str, str]:
    return audit.request.columns.outcome, audit.measure.caption("")


def _opening(name: str, audits: Sequence[SeriesAudit]) -> Opening:
    latest, followed = audits[-1], [(each, each.follow_up) for each in audits if each.follow_up]
    stats, tested = [], latest.level != "untested"
    if latest.gains:
        stats.append(gain_stat("The latest verdict's gain", latest.gains, latest.measure, tested=tested))
    paragraphs = {"Over time": _standing(audits)}
    if followed:
        audit, last = followed[-1]
        held, short = (sum(each.promise == status for _, each in followed) for status in ("held", "fell_short"))
        untold = len(followed) - held - short
        stats.append(gain_stat("The last campaign delivered", last.delivered, audit.measure))
        stats.append(
            Stat("Promises held", f"{held}", f"of {len(followed)}", f"{short} fell short, {untold} cannot be told")
        )
        paragraphs = {"The last campaign": last.summary} | paragraphs
    count = "One audit" if latest.number == 1 else f"{latest.number:,} audits"
    shown = f"; the latest {len(audits)} are shown" if len(audits) < latest.number else ""
    return Opening(
        kind="Series",
        subject=f"{count} of the effect on `{latest.request.columns.outcome}`{shown}",
        headline=latest.verdict.headline,
        evidence=evidence_of(latest.verdict),
        stats=stats,
        paragraphs=paragraphs,
        identity=Identity(f"Series {name}", made=latest.made),
    )


def _standing(audits: Sequence[SeriesAudit]) -> str:
    latest = audits[-1]
    since = next((each for each in reversed(audits) if each.changed), audits[0])
    what = describe(latest.standing, latest.request) if latest.standing else "nothing"
    said = f"The series has recommended {what} since audit {since.number}, of {since.identity.date}."
    return f"{said} That changes only on clear evidence, so a single audit's verdict can differ from it."


def _values(audits: Sequence[SeriesAudit], *, alone: bool) -> Figure | None:
    measure, first, last = audits[0].measure, audits[0].number, audits[-1].number
    values = {each.number: measure.scaled(each.value) for each in audits if each.value}
    untested = {each.number: values.pop(each.number) for each in audits if each.value and each.level == "untested"}
    both = (
        Line("Tested in an experiment", values, "combined", dots=True),
        Line("From the log alone", untested, "om", "dashed", dots=True),
    )
    if not (lines := [line for line in both if line.points]):
        return None
    panel = Panel(
        lines,
        _Ordinal(first - 0.4, last + 0.4),
        "Audit",
        x_words="{:.0f}".format,
        columns={"Date": {each.number: each.identity.date for each in audits}},
    )
    dates = " to ".join(dict.fromkeys(each.identity.date for each in (audits[0], audits[-1])))
    numbers = f"Audit {first}" if first == last else f"Audits {first} to {last}"
    return Figure(
        "Value over time" if alone else numbers,
        f"What each audit expected its verdict to earn, with the 95% interval. {numbers}, {dates}.",
        [LineChart(measure.caption("Gain over treating nobody"), [panel])],
    )


class _Ordinal(Axis):
    """No tick falls between two audits."""

    @property
    def ticks(self) -> list[tuple[float, str]]:
        numbers = range(round(self.low), round(self.high) + 1)
        return [(self.place(number), str(number)) for number in numbers[:: -(-len(numbers) // 8)]]


def _promises(newest_first: Sequence[SeriesAudit]) -> Figure | None:
    followed = [(each, each.follow_up) for each in newest_first if each.follow_up]
    if not followed:
        return None
    measure = newest_first[0].measure
    rows = [
        replace(
            row,
            label=f"Audit {audit.number}: {row.label.lower()}",
            note=audit.identity.date if row.label == "Promised" else PROMISES[found.promise],
        )
        for audit, found in followed[:MOST_CAMPAIGNS_SHOWN]
        for row in promise_rows(found, measure)
    ]
    latest = f"The latest {MOST_CAMPAIGNS_SHOWN}" if len(followed) > MOST_CAMPAIGNS_SHOWN else "Newest first"
    reading = f"{latest}. Each list counts as it was sent, with the decisions that were left to chance."
    return Figure("Promised against delivered", reading, [RowChart(measure.caption("Gain over treating nobody"), rows)])


def _verdicts(audits: Sequence[SeriesAudit]) -> Figure:
    def note(audit: SeriesAudit) -> Note:
        said = [f"Worth {audit.measure.in_words(audit.gains, signed=True)}."] if audit.gains else []
        if audit.changed:
            said.append(f"{title(audit.standing, audit.request) if audit.standing else 'Nothing'} now stands.")
        heading = ", ".join(filter(None, [f"Audit {audit.number}", audit.identity.date, audit.identity.name]))
        label = audit.level.capitalize() if audit.verdict.deploy else "None"
        return Note(
            TONES[audit.level], audit.verdict.headline, heading, " ".join([*said, f"`{audit.identity.id}`"]), label
        )

    return Figure(
        "Verdicts", "Newest first, each with the strength of its evidence.", [Notes(list(map(note, audits[::-1])))]
    )
