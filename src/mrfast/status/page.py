"""The status page: one HTML file, with no script and nothing to fetch."""

from importlib.resources import files
from xml.etree.ElementTree import Element

from mrfast.model.report import Report
from mrfast.status import charts
from mrfast.status.history import History
from mrfast.status.markup import serialize, table, tag
from mrfast.status.units import format_duration, format_size

LARGEST_KEYS = 10
REFRESH_SECONDS = 2


def render(history: History) -> bytes:
    title = f"mrfast job: {history.state}, {format_duration(history.seconds)}"
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width"),
        tag("title", title),
        tag("style", files(__package__).joinpath("page.css").read_text("utf-8")),
    ]
    if history.state == "running":
        head.append(tag("meta", content=REFRESH_SECONDS, **{"http-equiv": "refresh"}))
    tally = history.tally()
    body = [
        tag("h1", title),
        *([tag("pre", history.error)] if history.error else []),
        *_stages(history, tally.report),
        tag("h2", "Attempts"),
        *charts.timeline(history),
        tag("h2", "Rates"),
        *charts.rates(history),
        *table("Counters", ["Counter", "Total"], sorted(tally.counters.items())),
        *_largest_keys(history),
        *table("Compiled", ["Function"], [[str(found)] for found in tally.report.functions]),
        *table("Skipped records", ["Place", "Error"], tally.report.skipped),
        *_failures(history),
    ]
    return serialize(tag("html", [tag("head", head), tag("body", body)], lang="en"))


def _stages(history: History, report: Report) -> list[Element]:
    rows: list[list[str | int]] = []
    for number, stage in enumerate(report.stages):
        spans = [span for span in history.spans.values() if span.attempt.stage == number]
        done = f"{stage.tasks:,} of {len(history.weights[number]):,}" if spans else stage.tasks
        failed = sum(span.state == "failed" for span in spans)
        backups = sum(span.is_backup for span in spans)
        shuffled = format_size(stage.shuffled_bytes)
        rows.append([stage.name, done, len(spans), failed, backups, stage.records, shuffled])
    heads = ["Stage", "Tasks done", "Attempts", "Failed", "Backups", "Records out", "Shuffled"]
    return table("Stages", heads, rows)


def _largest_keys(history: History) -> list[Element]:
    rows = [
        [stage.name, key, f"{share:.1%}"]
        for number, stage in enumerate(history.stages)
        for key, share in history.largest_keys(number, LARGEST_KEYS)
    ]
    return table("Largest keys", ["From stage", "Key", "Share of pairs, by sample"], rows)


def _failures(history: History) -> list[Element]:
    elements = []
    for span in history.spans.values():
        if span.state == "failed":
            place = f"{charts.name_of(span, history)}, on worker {span.worker}"
            elements += [tag("h3", place), tag("pre", span.error)]
    return [tag("h2", "Failures"), *elements] if elements else []
