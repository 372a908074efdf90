"""Pages are built as trees, so that no text can turn into markup."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, tostring


def tag(name: str, content: str | Iterable[Element] = "", /, **attributes: object) -> Element:
    element = Element(name, {key.rstrip("_"): str(value) for key, value in attributes.items()})
    if isinstance(content, str):
        element.text = content
    else:
        element.extend(content)
    return element


def table(title: str, heads: Sequence[str], rows: Sequence[Sequence[str | int]]) -> list[Element]:
    """With its heading, or nothing if there are no rows."""
    lines = [tag("tr", [tag("th", head) for head in heads])]
    for row in rows:
        cells = [f"{cell:,}" if isinstance(cell, int) else cell for cell in row]
        lines.append(tag("tr", [tag("td", cell) for cell in cells]))
    return [tag("h2", title), tag("table", lines)] if rows else []


def serialize(page: Element) -> bytes:
    text = "<!doctype html>\n" + tostring(page, "unicode", method="html")
    return text.encode("utf-8", "backslashreplace")
