"""The protobuf text format, translated straight into the binary encoding.

One regular expression reads a field's name together with the start of its value, so Python takes a step per field
rather than per token, and no message object is built on the way.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from google.protobuf.message import DecodeError

from shapelint.proto.layout import Field, MessageLayout, layout_of
from shapelint.proto.literals import encode_word, unescape
from shapelint.proto.schema import Message, message_class
from shapelint.proto.wire import MAX_DEPTH, Buffer, delimited

# The lookahead keeps a failing match from trying every way to end a comment early.
BLANK = rb"\s*(?:[#].*(?!.)\s*)*"
_BLANK = re.compile(BLANK)
PLAIN = rb'"([ !#-\[\]-~]{0,999})"'
"""A short ASCII string without escapes, whose content can be copied into the encoding as it is."""
_FIELD = re.compile(
    rb"""(?x) %(blank)b (?: [,;] %(blank)b )?
    (?: ([}>])
      | (\w+ | \[ [\w./ -]+ \]) %(blank)b
        (?: (:) %(blank)b (?: (-?[\w.][\w.+-]*) | %(plain)b (?=\s*[\w}]) | ([{<]) )? | ([{<]) )?
    )?""" % {b"blank": BLANK, b"plain": PLAIN}
)  # fmt: skip
_WORD = re.compile(rb"[\w.][\w.+-]*")
_CLOSERS = {b"{": b"}", b"<": b">"}
_QUOTES = (b'"', b"'")
_BACKSLASH = ord("\\")


class TextError(ValueError):
    """Text that is not a message of the type asked for."""

    def __init__(self, problem: str, line: int, column: int) -> None:
        super().__init__(f"line {line}, column {column}: {problem}")


class ForeignFieldError(TextError):
    """An unknown field whose name resembles no known one, which suggests that the text is of another type."""


def parse_text(text: str, name: str) -> Message:
    """The message of type ``name`` that ``text`` spells."""
    encoded = Parser(text.encode(errors="surrogateescape")).parse(name)
    try:
        return message_class(name).FromString(encoded)
    except (DecodeError, UnicodeDecodeError):
        raise TextError(f"this is not a valid {name}", 1, 1) from None


class Parser:
    """Reads one text. Methods take the offset to start at, and give back the offset that they reached."""

    bulky: frozenset[Field] = frozenset()
    """The fields whose first occurrence in a message is offered to `skip_bulk`."""

    def __init__(self, data: Buffer) -> None:
        self.data = data
        self.strict = False
        """Whether to refuse every unknown field, rather than only those that look like a misspelt known one."""
        self._opaque = layout_of("Opaque")
        self.passed_over: set[tuple[MessageLayout, bytes]] = set()
        """The unknown fields that were skipped."""

    def parse(self, name: str) -> bytes:
        return self.fields(layout_of(name), 0, None, 0, [])[0]

    def block(self, layout: MessageLayout, at: int, closer: bytes, depth: int) -> tuple[bytes, int]:
        """A nested message, from after its opening bracket. Subclasses put their shortcuts here."""
        return self.fields(layout, at, closer, depth, [])

    def skip_bulk(self, field: Field, at: int) -> int | None:
        """Lets a subclass skip a field's values. ``at`` is the offset of its name; the result is where they end."""
        return None

    def fields(
        self, layout: MessageLayout, at: int, closer: bytes | None, depth: int, parts: list[bytes], seen: int = 0
    ) -> tuple[bytes, int]:
        """Encode a message's fields up to ``closer``, or to the end of the text if there is none.

        ``parts`` holds the encodings of the fields that the caller has already read, and ``seen`` their bits.
        """
        if depth > MAX_DEPTH:
            raise self.error(at, f"messages are nested more than {MAX_DEPTH} deep, which is the limit")
        data, known, read = self.data, layout.by_name, _FIELD.match
        while match := read(data, at):
            closed, name, colon, word, plain, late_opener, opener = match.groups()
            at = match.end()
            if not name:
                if closed == closer and (closer or at == len(data)):  # the outermost message has no closer
                    return b"".join(parts), at
                if closed:
                    at -= 1  # the error points at the stray bracket
                break
            if not (field := known.get(name)):
                self._admit_unknown(layout, name, match.start(2))
            elif seen & field.bit:
                if field.overwrites:
                    raise self.error(match.start(2), f"'{field.name}' would overwrite a value given before it")
            else:
                seen |= field.bit
                if field in self.bulky and (end := self.skip_bulk(field, match.start(2))):
                    at = end
                    continue
            if opener := opener or late_opener:
                at = self._nested(field, at, opener, depth, parts)
            elif word:
                if field:
                    parts.append(self._word(field, word, at - len(word)))
            elif plain is None:
                at = self._values(field, at, bool(colon), depth, parts)
            elif field and field.is_text:
                parts.append(delimited(field.tag, plain))
            elif field:
                raise self._unexpected(at - len(plain) - 2, _value_of(field))
        raise self._unexpected(at, f"a field or '{closer.decode()}'" if closer else "a field")

    def _nested(self, field: Field | None, at: int, opener: bytes, depth: int, parts: list[bytes]) -> int:
        if not field:
            return self.fields(self._opaque, at, _CLOSERS[opener], depth + 1, [])[1]
        if field.type != "message":
            raise self._unexpected(at - 1, _value_of(field))
        content, at = self.block(field.message, at, _CLOSERS[opener], depth + 1)
        parts.append(delimited(field.tag, content))
        return at

    def _values(self, field: Field | None, at: int, colon: bool, depth: int, parts: list[bytes]) -> int:
        """One value, or a list of them in square brackets."""
        if self.data[at : at + 1] != b"[":
            return self._value(field, at, colon, depth, parts)
        if field and not field.repeated:
            raise self._unexpected(at, _value_of(field))
        mark, at = self._peek(at + 1)
        while mark != b"]":
            mark, at = self._peek(self._value(field, at, colon, depth, parts))
            if mark == b",":
                at = self._peek(at + 1)[1]
            elif mark != b"]":
                raise self._unexpected(at, "',' or ']'")
        return at + 1

    def _value(self, field: Field | None, at: int, colon: bool, depth: int, parts: list[bytes]) -> int:
        mark = self.data[at : at + 1]
        if mark in _CLOSERS:
            return self._nested(field, at + 1, mark, depth, parts)
        if not colon:
            raise self._unexpected(at, "'{'" if field and field.type == "message" else "':'")
        if mark in _QUOTES:
            return self._string(field, at, parts)
        sign, start = b"", at
        if mark == b"-":  # blanks may follow the sign
            sign, start = mark, self._peek(at + 1)[1]
        if not (word := _WORD.match(self.data, start)):
            raise self._unexpected(start, _value_of(field) if field else "a value")
        if field:
            parts.append(self._word(field, sign + word[0], at))
        return word.end()

    def _word(self, field: Field, word: bytes, at: int) -> bytes:
        try:
            return encode_word(field, word)
        except ValueError:
            hint = _suggestion(word, field.choices) if field.type == "enum" else ""
            raise self._unexpected(at, _value_of(field), hint) from None

    def _string(self, field: Field | None, start: int, parts: list[bytes]) -> int:
        if field and not field.is_text:
            raise self._unexpected(start, _value_of(field))
        pieces = self.string_pieces(start)
        if field:
            try:
                content = b"".join([unescape(self.data[first + 1 : end - 1]) for first, end in pieces])
            except ValueError:
                raise self.error(start, "this string has an escape that means nothing") from None
            if field.type == "string" and content.decode(errors="ignore").encode() != content:
                raise self.error(start, f"'{field.name}' must be UTF-8 text")
            parts.append(delimited(field.tag, content))
        return pieces[-1][1]

    def string_pieces(self, at: int) -> list[tuple[int, int]]:
        """The spans, with their quotes, of the adjacent literals that make up one string."""
        data, pieces = self.data, []
        quote = data[at : at + 1]
        while quote in _QUOTES:
            end = at
            while (end := data.find(quote, end + 1)) > 0:
                before = end - 1
                while data[before] == _BACKSLASH:
                    before -= 1
                backslashes = end - before - 1
                if backslashes % 2 == 0:  # the quote is not escaped
                    break
            if data.find(b"\n", at, len(data) if end < 0 else end) >= 0:
                raise self.error(at, "this string has no closing quote")
            if end < 0:
                raise self._unexpected(len(data), "a closing quote")
            pieces.append((at, end + 1))
            quote, at = self._peek(end + 1)
        return pieces

    def _peek(self, at: int) -> tuple[bytes, int]:
        """The next character that is not blank or in a comment, and its offset."""
        if blank := _BLANK.match(self.data, at):
            at = blank.end()
        return self.data[at : at + 1], at

    def _admit_unknown(self, layout: MessageLayout, name: bytes, at: int) -> None:
        if layout is self._opaque or (not self.strict and (layout, name) in self.passed_over):
            return
        hint = _suggestion(name, map(bytes.decode, layout.by_name))
        if hint or self.strict:
            following, _ = self._peek(at + len(name))
            if not following:  # the name may have been cut short
                raise self._unexpected(len(self.data), "the rest of a field")
            problem = f"{layout.name} has no field '{name[:40].decode()}'{hint}"
            raise self.error(at, problem, TextError if hint else ForeignFieldError)
        self.passed_over.add((layout, name))

    def _unexpected(self, at: int, wanted: str, hint: str = "") -> TextError:
        token = re.compile(rb"""(?s)["'].{0,38}?["']|[\w.+\x80-\xff-]{1,40}|.""").match(self.data, at)
        if not token or (token.end() == len(self.data) and token[0] not in _CLOSERS.values()):
            return self.error(at, f"the text is truncated: it ends where {wanted} should be")
        return self.error(at, f"expected {wanted}, but found {token[0].decode(errors='replace')!r}{hint}")

    def error(self, at: int, problem: str, kind: type[TextError] = TextError) -> TextError:
        before = self.data[:at]
        column = len(before[before.rfind(b"\n") + 1 :].decode(errors="replace")) + 1
        return kind(problem, before.count(b"\n") + 1, column)


def _value_of(field: Field) -> str:
    wanted = {"message": "'{'", "string": "a quoted string", "bytes": "a quoted string", "enum": "a known name"}
    return f"{wanted.get(field.type, f'a value of type {field.type}')} for '{field.name}'"


def _suggestion(word: bytes, choices: Iterable[str]) -> str:
    from difflib import get_close_matches

    by_lowercase = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(word[:80].decode().lower(), by_lowercase, n=1, cutoff=0.74)
    return f"; did you mean '{by_lowercase[nearest[0]]}'?" if nearest else ""
