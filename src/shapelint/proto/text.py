"""The protobuf text format."""

from google.protobuf import text_format

from shapelint.proto.schema import Message, message_class


class TextError(ValueError):
    """Text that is not a message of the type asked for."""


def parse_text(text: str, name: str) -> Message:
    """The message of type ``name`` that ``text`` spells."""
    try:
        return text_format.Parse(text, message_class(name)(), allow_unknown_field=True)
    except text_format.ParseError as error:
        raise TextError(str(error)) from None
