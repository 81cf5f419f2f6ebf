"""Copy the descriptions of the codes from docs/codes.md into the package, or check that the copy is current."""

import argparse
import re
import sys
from pathlib import Path

from shapelint.diagnostics.descriptions import DESCRIPTIONS

SOURCE = Path(__file__).resolve().parent.parent / "docs" / "codes.md"


def descriptions() -> str:
    """A line for each code, with the text between its heading and its example. Links become their text."""
    entries = re.findall(r"^### (\S+)\n(.*?)```", SOURCE.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    plain = ((code, re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", text)) for code, text in entries)
    return "".join(f"{code}\t{' '.join(text.split())}\n" for code, text in plain)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the shipped file is out of date")
    if not parser.parse_args().check:
        DESCRIPTIONS.write_text(descriptions(), "utf-8", newline="\n")
    elif DESCRIPTIONS.read_text("utf-8") != descriptions():
        sys.exit(f"{DESCRIPTIONS.name} is out of date: run tools/describe_codes.py")


if __name__ == "__main__":
    main()
