"""The status page's two charts, in SVG, on one time axis."""

import math
from xml.etree.ElementTree import Element

from mrfast.status.history import History, Span
from mrfast.status.markup import tag
from mrfast.status.units import format_size

WIDTH, LEFT, RIGHT, AXIS_HEIGHT = 960, 90, 30, 22
LANE_HEIGHT = 22
MOST_SPANS = 20_000
RATES_HEIGHT, INTERVALS = 160, 120
FLOWS = ("input", "shuffle", "output")


def timeline(history: History) -> list[Element]:
    seconds, spans = history.seconds, list(history.spans.values())
    lanes = {worker: lane for lane, worker in enumerate(sorted({span.worker for span in spans}))}
    shapes = []
    for worker, lane in lanes.items():
        shapes.append(label := tag("text", f"worker {worker}", x=0, y=lane * LANE_HEIGHT + 15))
        label.append(tag("title", history.hosts.get(worker) or "this machine"))
    step = len(spans) // MOST_SPANS + 1
    for number, span in enumerate(spans):
        if number % step == 0 or span.state != "done" or span.is_backup:
            left, right = _x(span.began / seconds), _x((span.ended or seconds) / seconds)
            shapes.append(
                tag(
                    "rect",
                    [tag("title", f"{name_of(span, history)}: {span.state}")],
                    x=f"{left:.1f}",
                    y=lanes[span.worker] * LANE_HEIGHT + 2,
                    width=f"{max(right - left - 1, 1):.1f}",
                    height=LANE_HEIGHT - 4,
                    class_=_kind(span) + " backup" * span.is_backup,
                )
            )
    legend = _legend("map", "reduce", "running", "failed", "unused", "backup")
    if step > 1:
        legend.append(tag("em", f"One in {step} of the successful attempts is drawn."))
    return [_chart("Attempts", shapes, len(lanes) * LANE_HEIGHT, seconds), legend]


def rates(history: History) -> list[Element]:
    """Each attempt's bytes are spread evenly over the time that it ran."""
    seconds = history.seconds
    interval = seconds / INTERVALS
    series = {flow: [0.0] * INTERVALS for flow in FLOWS}
    for span in history.spans.values():
        began, ended = span.began / interval, (span.ended or seconds) / interval
        for place in range(int(began), min(math.ceil(ended), INTERVALS) if ended > began else 0):
            share = (min(ended, place + 1) - max(began, place)) / (ended - began)
            for flow, size in span.moved.items():
                series[flow][place] += size * share / interval
    peak = max(*map(max, series.values()), 1)
    shapes = [tag("text", f"{format_size(peak)}/s", x=0, y=14)]
    for flow, values in series.items():
        points = [
            f"{_x(edge / INTERVALS):.1f},{RATES_HEIGHT - value / peak * (RATES_HEIGHT - 8):.1f}"
            for place, value in enumerate(values)
            for edge in (place, place + 1)
        ]
        shapes.append(tag("polyline", points=" ".join(points), class_=flow))
    return [_chart("Rates", shapes, RATES_HEIGHT, seconds), _legend(*FLOWS)]


def name_of(span: Span, history: History) -> str:
    stage, task, number = span.attempt
    kind = "backup attempt" if span.is_backup else "attempt"
    return f"{history.stages[stage].name} task {task}, {kind} {number + 1}"


def _kind(span: Span) -> str:
    if span.state == "done":
        return "reduce" if span.attempt.stage else "map"
    return span.state if span.state in ("running", "failed") else "unused"


def _x(share: float) -> float:
    return LEFT + share * (WIDTH - LEFT - RIGHT)


def _chart(name: str, shapes: list[Element], height: int, seconds: float) -> Element:
    axis = []
    for quarter in range(5):
        x, time = _x(quarter / 4), seconds * quarter / 4
        axis.append(tag("line", x1=x, x2=x, y1=0, y2=height + 4))
        label = f"{time:.3g} s" if time < 100 else f"{time:,.0f} s"
        axis.append(tag("text", label, x=x, y=height + 18, class_="tick"))
    box = f"0 0 {WIDTH} {height + AXIS_HEIGHT}"
    return tag("svg", axis + shapes, viewBox=box, role="img", **{"aria-label": name})


def _legend(*kinds: str) -> Element:
    return tag("p", [tag("span", kind, class_=kind) for kind in kinds], class_="legend")
