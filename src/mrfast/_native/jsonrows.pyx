"""Reads JSON Lines. A line whose names are those of the line before is taken apart here; any other,
and every error, is left to the json module."""

cimport cython
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcmp

from .bits cimport Reader, Span, range_mask, reader_of, span, span_of, trailing_zeros
from .buffer cimport Buffer
from .jsoncodec cimport parse_json
from .lines cimport LineScanner, scan_line, start_lines
from .numbers cimport parse_float, parse_int
from .rows cimport Rows
from .tokenize cimport is_utf8
from .vmvalue cimport (
    BOOL, FLOAT, INT, NONE, TEXT, UNSET, Heap, Value, all_ascii, box, tagged, text_of, text_value,
    unbox,
)

import json

from mrfast.model.errors import BadRow


cdef enum:
    # Learning a line's names costs more than it saves where they keep changing.
    LONGEST_WAIT = 256


@cython.final
cdef class JsonRows(Rows):
    cdef object columns  # None for all
    cdef object finish_row
    cdef list heads  # for each member: the bytes from the value before it up to its own
    cdef Buffer places  # for each field: its member's number, or -1
    cdef Buffer members  # Values; an UNSET one holds its JSON text
    cdef size_t wait, waited
    cdef public size_t lines
    cdef readonly size_t line

    def __init__(self, mapper, columns, finish_row):
        """`finish_row` takes a parsed line to its row, if that takes more than choosing columns."""
        Rows.__init__(self, mapper)
        self.columns, self.finish_row = columns, finish_row
        self.places, self.members = Buffer(), Buffer()

    def feed(self, path, bytes block not None):
        cdef LineScanner scanner
        cdef Span line
        cdef bint is_ascii
        start_lines(&scanner, reader_of(span_of(block)))
        while scanner.text.at < scanner.text.end:
            line = scan_line(&scanner, &is_ascii)
            self.line = self.lines = self.lines + 1
            if self.heads and (is_ascii or is_utf8(line)) and self.match(
                reader_of(line), scanner.text.end, is_ascii
            ):
                self.wait = 0
                self.feed_row(path)
                continue
            try:
                text = PyUnicode_DecodeUTF8(<const char*>line.data, line.size, NULL)
                if not text or text.isspace():
                    continue
                row = self.parse(line, text)
            except (BadRow, UnicodeDecodeError) as error:
                if not self.mapper.reject(error):
                    raise
            else:
                self.mapper.put(path, row)

    cdef object parse(self, Span line, str text):
        row = load(line)
        if type(row) is dict and self.finish_row is None:
            self.waited += 1
            if self.waited > self.wait:
                self.waited, self.wait = 0, min(2 * self.wait + 1, LONGEST_WAIT)
                self.learn(row, text)
        if self.columns is not None:
            if type(row) is not dict:
                raise BadRow("it is not an object, so it has no columns")
            row = {name: row.get(name) for name in self.columns}
        return row if self.finish_row is None else self.finish_row(row)

    cdef int learn(self, dict row, str text) except -1:
        cdef Py_ssize_t place
        colon = ": " if '": ' in text else ":"
        comma = ", " if ', "' in text else ","
        self.heads = [
            f"{comma if number else '{'}{json.dumps(name, ensure_ascii=False)}{colon}".encode(
                "utf-8", "backslashreplace"
            )
            for number, name in enumerate(row)
        ]
        numbers = {name: number for number, name in enumerate(row)}
        self.places.size = 0
        for name in row if self.columns is None else self.columns:
            place = numbers.get(name, -1)
            self.places.add(&place, sizeof(place))
        self.members.reserve(len(row) * sizeof(Value))
        if all([name.isascii() or name.isprintable() for name in row]):
            return self.set_names(row if self.columns is None else self.columns)
        self.heads = None
        return 0

    cdef int match(self, Reader text, const uint8_t* readable_end, bint is_ascii) except -1:
        cdef Value* member = <Value*>self.members.data
        cdef Span head
        for known in self.heads:
            head = span_of(<bytes>known)
            if <size_t>(text.end - text.at) <= head.size or memcmp(text.at, head.data, head.size):
                return False
            text.at += head.size
            if not read_member(&text, readable_end, member):
                return False
            if member.tag == UNSET and self.columns is not None and not is_json(text_of(member)):
                return False  # or nothing would notice, if the column is not wanted
            member.tag -= member.tag == TEXT and (is_ascii or all_ascii(text_of(member)))
            member += 1
        text.end -= text.end - text.at == 2 and text.at[1] == c"\r"
        return text.end - text.at == 1 and text.at[0] == c"}"

    cdef inline Value member(self, size_t field) noexcept:
        cdef Py_ssize_t place = (<Py_ssize_t*>self.places.data)[field]
        return tagged(NONE, 0) if place < 0 else (<Value*>self.members.data)[place]

    cdef int to_value(self, size_t field, Heap heap, Value* value) except -1:
        value[0] = self.member(field)
        return value.tag != UNSET or unbox(heap, load(text_of(value)), value)

    cdef object to_object(self, size_t field):
        cdef Value value = self.member(field)
        return load(text_of(&value)) if value.tag == UNSET else box(&value)


cdef object load(Span text):
    try:
        return parse_json(text)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", error)
        raise BadRow(f"it is not JSON ({cause}); JSON Lines has one value on each line") from None


cdef int is_json(Span text) except -1:
    try:
        parse_json(text)
    except (ValueError, RecursionError):
        return False
    return True


cdef inline bint read_member(Reader* text, const uint8_t* readable_end, Value* value) noexcept:
    cdef const uint8_t* start = text.at
    cdef const uint8_t* digits = start + (start[0] == c"-")
    cdef bint is_whole = True
    if start[0] == c'"':
        text.at = string_end(start + 1, text.end, readable_end)
        if text.at < text.end and text.at[0] == c'"':
            value[0] = text_value(TEXT, start + 1, text.at - start - 1)
            text.at += 1
            return True
    elif digits < text.end and is_digit(digits[0]):
        text.at = digits + 1 if digits[0] == c"0" else skip_digits(digits, text.end)
        if text.end - text.at > 1 and text.at[0] == c"." and is_digit(text.at[1]):
            text.at, is_whole = skip_digits(text.at + 1, text.end), False
        value[0] = tagged(INT if is_whole else FLOAT, 0)
        if text.at < text.end and text.at[0] | 0x20 != c"e" and (
            parse_int(span(start, text.at - start), &value.of.integer) if is_whole
            else parse_float(span(start, text.at - start), &value.of.real)
        ):
            return True
    elif take_word(text, b"null", 4) or take_word(text, b"true", 4) or take_word(text, b"false", 5):
        value[0] = tagged(NONE if start[0] == c"n" else BOOL, start[0] == c"t")
        return True
    text.at = value_end(start, text.end)
    value[0] = text_value(UNSET, start, text.at - start)
    return text.at > start


cdef inline bint is_digit(uint8_t byte) noexcept nogil:
    return c"0" <= byte <= c"9"


cdef inline const uint8_t* skip_digits(const uint8_t* at, const uint8_t* end) noexcept nogil:
    while at < end and is_digit(at[0]):
        at += 1
    return at


cdef inline bint take_word(Reader* text, const char* word, Py_ssize_t size) noexcept nogil:
    if text.end - text.at < size or memcmp(text.at, word, size):
        return False
    text.at += size
    return True


cdef inline const uint8_t* string_end(
    const uint8_t* at, const uint8_t* end, const uint8_t* readable_end
) noexcept nogil:
    """The first quote, backslash or control character, or the end."""
    cdef uint64_t stops
    while at < end and readable_end - at >= 64:
        stops = range_mask(at, c'"', c'"') | range_mask(at, c"\\", c"\\") | range_mask(at, 0, 0x1F)
        if stops:
            return min(at + trailing_zeros(stops), end)
        at += 64
    while at < end and at[0] != c'"' and at[0] != c"\\" and at[0] >= 0x20:
        at += 1
    return min(at, end)


cdef const uint8_t* value_end(const uint8_t* at, const uint8_t* end) noexcept nogil:
    """Of any value, if it is valid."""
    cdef Py_ssize_t depth = 0
    cdef bint in_string = False
    while at < end:
        if in_string:
            in_string = at[0] != c'"'
            at += at[0] == c"\\"
        elif depth == 0 and (at[0] == c"," or at[0] == c"}"):
            break
        else:
            in_string = at[0] == c'"'
            depth += (at[0] == c"{" or at[0] == c"[") - (at[0] == c"}" or at[0] == c"]")
        at += 1
    return min(at, end)
