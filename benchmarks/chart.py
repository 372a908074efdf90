"""The README's chart."""

from html import escape

from benchmarks import contenders as c
from benchmarks import workloads as w
from benchmarks.results import Results

PANELS = (
    ("Word count, 400 MB", w.WORDS_400MB, c.RUN, (c.DUCKDB, c.POLARS, c.LOOP)),
    ("Inverted index, 35 MB", w.INDEX, c.RUN, (c.DUCKDB, c.POLARS, c.LOOP)),
    ("Means of columns, 1.2 GB", w.MEANS_10M, c.RUN, (c.DUCKDB, c.POLARS, c.LOOP)),
    ("TeraSort, 1 GB", w.SORT_BINARY, c.TERASORT, (c.DUCKDB, c.POLARS, c.NUMPY)),
)
PANEL_WIDTH, PANEL_HEIGHT, ROW_HEIGHT = 400, 125, 21
LABEL_WIDTH, LONGEST_BAR = 85, 240
OURS, THEIRS = "#2f7ed8", "#b4b9c0"


def render(results: Results) -> str:
    shapes = []
    for number, (title, workload, ours, peers) in enumerate(PANELS):
        x, y = 15 + number % 2 * PANEL_WIDTH, 25 + number // 2 * PANEL_HEIGHT
        shapes.append(f'<text x="{x}" y="{y}" font-weight="bold">{escape(title)}</text>')
        rows = [(one, f.seconds) for one in (ours, *peers) if (f := results.get(workload, one))]
        for contender, seconds in rows:
            y += ROW_HEIGHT
            name = {ours: "mrfast", c.LOOP: "Python loop"}.get(contender, contender.name)
            length = round(LONGEST_BAR * seconds / max(time for _, time in rows))
            left, colour = x + LABEL_WIDTH, OURS if contender == ours else THEIRS
            shapes += [
                f'<text x="{x}" y="{y}">{escape(name)}</text>',
                f'<rect x="{left}" y="{y - 12}" width="{length}" height="15" fill="{colour}"/>',
                f'<text x="{left + length + 6}" y="{y}">{seconds:.3g} s</text>',
            ]
    size = f'width="{2 * PANEL_WIDTH}" height="{2 * PANEL_HEIGHT}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif"'
    background = f'<rect {size} fill="white"/>'
    return "\n".join([f'{opening} font-size="13">', background, *shapes, "</svg>\n"])
