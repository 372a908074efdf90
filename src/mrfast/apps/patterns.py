"""Turns the patterns of grep -E, in the C locale, into patterns for Python's re.

What grep -E gives no meaning, such as a lookahead, passes through.
"""

import re
import string

_CLASSES = {
    b"alnum": rb"0-9A-Za-z",
    b"alpha": rb"A-Za-z",
    b"blank": rb" \t",
    b"cntrl": rb"\x00-\x1f\x7f",
    b"digit": rb"0-9",
    b"graph": rb"!-~",
    b"lower": rb"a-z",
    b"print": rb" -~",
    b"punct": re.escape(string.punctuation.encode()),
    b"space": rb"\s",
    b"upper": rb"A-Z",
    b"xdigit": rb"0-9A-Fa-f",
}
_ANCHORS = {
    rb"\<": rb"\b(?=\w)",
    rb"\>": rb"\b(?<=\w)",
    rb"\B": rb"(?!\b)",  # Python's own does not match an empty line
    rb"\`": b"^",
    rb"\'": b"$",
}
_MEMBER = rb"(?:\[:\w*:\]|\[=.=\]|\[\..\.\]|[^]])"
_TOKEN = (
    rb"(?P<bracket>\[\^?+\]?+" + _MEMBER + rb"*+\])"
    rb"|(?P<repeat>[*+?]|\{(?:\d+|\d*,\d*)\})"
    rb"|(?P<reference>\\[1-9])"
    rb"|(?P<group>\(\??)"
    rb"|\\x\w\w|\\?."
)


def from_posix(patterns: list[bytes]) -> bytes:
    """One pattern that matches where any of these does. Raises re.error."""
    translated, groups = [], 0
    for pattern in patterns:
        translated.append(_translate(pattern, groups))
        groups += re.compile(_translate(pattern, 0)).groups
    return b"|".join(translated)


def _translate(pattern: bytes, groups_before: int) -> bytes:
    atoms: list[bytes] = []
    open_groups: list[int] = []
    previous = None
    for found in re.finditer(_TOKEN, pattern):
        token, kind = found[0], found.lastgroup
        if kind == "repeat" and atoms:
            # To Python, a second one would make the first lazy or possessive.
            token = (b"(?:%b)%b" if previous == kind else b"%b%b") % (atoms.pop(), token)
        elif kind == "bracket":
            token = _bracket(token[1:-1])
        elif kind == "reference":
            token = rb"(?:\%d)" % (int(token[1:]) + groups_before)
        elif kind == "group":
            open_groups.append(len(atoms))
        elif token == b")" and open_groups:
            start = open_groups.pop()
            token, atoms[start:] = b"".join(atoms[start:]) + token, []
        elif token == b")":
            token = rb"\)"
        elif token == b"[":
            raise re.error("a [ is not closed")
        atoms.append(_ANCHORS.get(token, token))
        previous = kind
    return b"".join(atoms)


def _bracket(inside: bytes) -> bytes:
    """Here a backslash is an ordinary byte."""
    if re.fullmatch(rb":\w+:", inside):
        raise re.error(f"a class is written [[{inside.decode()}]]")
    member = rb"(%b|\])" % _MEMBER
    ranges = re.findall(member + rb"(?:-%b)?" % member, inside.removeprefix(b"^"))
    members = [b"-".join(_member(end) for end in ends if end) for ends in ranges]
    return b"[" + b"^" * inside.startswith(b"^") + b"".join(members) + b"]"


def _member(text: bytes) -> bytes:
    name = text[2:-2]
    if not text.startswith(b"[:"):
        return re.escape(name or text)
    if name not in _CLASSES:
        raise re.error(f"there is no class {text.decode()}")
    return _CLASSES[name]
