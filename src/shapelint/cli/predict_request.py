"""The JSON body of a call to TF Serving's predict API, and whether a model takes it."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attrs import frozen

from shapelint.contracts import GRAPH, Contract
from shapelint.diagnostics import Code, Diagnostic, Severity, format_list, pluralize
from shapelint.errors import LoadError, UsageError
from shapelint.formats.json_document import read_json
from shapelint.graph.signatures import DEFAULT
from shapelint.render import FileResult

_FORMS = ("instances", "inputs")
_MAX_REPORTED = 100


class _Refused(Exception):
    """The body is well formed, but cannot be matched to the inputs of this model."""


@frozen(eq=False)
class PredictRequest:
    signature: str | None
    content: Any
    is_by_rows: bool
    """Whether it has ``instances``, each of which is one row of every input."""

    def judged(self, result: FileResult, contracts: Mapping[str, Contract], signature: str | None) -> FileResult:
        """``result`` with an error for each way in which the request does not fit. ``signature`` is the user's."""
        key = self.signature or signature or (GRAPH if GRAPH in contracts else DEFAULT)
        key = GRAPH if key == DEFAULT and list(contracts) == [GRAPH] else key
        if (contract := contracts.get(key)) is None:
            known = format_list(contracts, len(contracts))
            return _with_errors(result, [f"there is no signature '{key}'; the model has {known}"], None)
        try:
            messages = [each.message for each in contract.violations(self._values(contract))]
        except _Refused as refusal:
            messages = [str(refusal)]
        if contract.unproved and not messages:
            places = format_list(each.node or each.reason for each in contract.unproved)
            return result._replace(unchecked=(f"whether the request fails at {places}", *result.unchecked))
        return _with_errors(result, messages, None if key == GRAPH else key)

    def _values(self, contract: Contract) -> Mapping[str, object]:
        """A model that has one input may be sent its value without the name."""
        if self.is_by_rows and isinstance(self.content[0], dict):
            return _by_columns(self.content)
        if isinstance(self.content, dict):
            return self.content
        if len(contract.inputs) != 1:
            known = format_list(contract.inputs, len(contract.inputs)) or "none"
            raise _Refused(f"the request names no input, and the model takes {known}")
        return dict.fromkeys(contract.inputs, self.content)


def _by_columns(instances: list[Any]) -> dict[str, list[object]]:
    names = instances[0].keys()
    for index, instance in enumerate(instances):
        if not isinstance(instance, dict) or instance.keys() != names:
            raise _Refused(f"instance {index} does not have the same inputs as instance 0")
    return {name: [instance[name] for instance in instances] for name in names}


def _with_errors(result: FileResult, messages: list[str], signature: str | None) -> FileResult:
    if len(messages) > _MAX_REPORTED:
        messages = [
            *messages[:_MAX_REPORTED],
            f"the request has {pluralize(len(messages) - _MAX_REPORTED, 'more fault')}",
        ]
    errors = [
        Diagnostic(code=Code.REFUSED_REQUEST, severity=Severity.ERROR, message=message, node=signature)
        for message in messages
    ]
    return result._replace(diagnostics=(*errors, *result.diagnostics))


def read_request(path: Path) -> PredictRequest:
    try:
        body = read_json(path, _decoded)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except LoadError as error:
        raise UsageError(f"{path}: {error}") from None
    forms = [form for form in _FORMS if isinstance(body, dict) and form in body]
    if len(forms) != 1:
        raise UsageError(f"{path} must be an object with either 'instances' or 'inputs'")
    signature, content, is_by_rows = body.get("signature_name", ""), body[forms[0]], forms == ["instances"]
    if not isinstance(signature, str):
        raise UsageError(f"in {path}, 'signature_name' must be a string")
    if is_by_rows and not (isinstance(content, list) and content):
        raise UsageError(f"in {path}, 'instances' must be a list that is not empty")
    return PredictRequest(signature or None, content, is_by_rows)


def _decoded(members: dict[str, Any]) -> object:
    """An object with nothing but a string under ``b64`` stands for bytes, in either alphabet and padded or not."""
    if len(members) != 1 or not isinstance(encoded := members.get("b64"), str):
        return members
    try:
        return base64.b64decode(encoded + "=" * (-len(encoded) % 4), altchars=b"-_", validate=True)
    except ValueError:
        raise LoadError(f"{encoded[:40]!r} is not base64") from None
