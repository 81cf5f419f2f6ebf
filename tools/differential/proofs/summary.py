"""What an attack found, in a few lines for each kind of finding."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from tools.differential.judging import Finding
from tools.differential.probing import wording

_EXAMPLES_PER_GROUP = 3
_DTYPE = re.compile(r"\bDT_\w+|\b(q?u?int|b?float|complex)\d+\w*|\b(half|double|float|bool|string)\b")


def grouped(findings: Mapping[str, Sequence[Finding]]) -> Iterator[str]:
    """A paragraph for each set of findings that differ only in their op, attr, dtypes and numbers."""
    groups = defaultdict(lambda: defaultdict(list))
    for op, found in findings.items():
        for finding in found:
            gist = wording(_DTYPE.sub("", re.sub(rf"\b{op}\b|(?<=Attr )\w+", "", finding.detail)))
            groups[finding.kind, gist][op].append(finding)
    for by_op in groups.values():
        shortest = [min(found, key=lambda finding: len(finding.reproduction)) for found in by_op.values()]
        lines = [f"{shortest[0].kind}: {shortest[0].detail[:200]}"]
        lines += [f"    {finding.reproduction}" for finding in shortest[:_EXAMPLES_PER_GROUP]]
        if others := list(by_op)[_EXAMPLES_PER_GROUP:]:
            lines.append(listed("    also", others))
        yield "\n".join(lines)


def listed(heading: str, ops: Sequence[str]) -> str:
    return textwrap.fill(f"{heading} ({len(ops)}): {' '.join(ops)}", 120, subsequent_indent="      ")
