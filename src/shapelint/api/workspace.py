"""The state that a `ShapeRefiner` shares with the bodies that it returns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property

from attrs import evolve

from shapelint.api.analyze import infer_model, select_models
from shapelint.api.assets import asset_pins
from shapelint.api.provers import Provers
from shapelint.api.tensor_names import InputShapes, InputSpec, TensorNames
from shapelint.checks import CheckContext, run_checks
from shapelint.checks.options import Options
from shapelint.contracts import GRAPH, Derivation
from shapelint.diagnostics import format_list
from shapelint.errors import UsageError
from shapelint.formats import Source
from shapelint.formats.archive import Archive
from shapelint.graph.exports import exported_functions, nodes_named_by
from shapelint.graph.objects import nodes_looked_up, object_graph
from shapelint.refiner import Feed, Inference, Settings, infer
from shapelint.refiner.incremental import IncrementalInference
from shapelint.registry import Registry
from shapelint.report import Report
from shapelint.report.report import proof_of
from shapelint.rewriting.agreement import Grounds, broken, grounds_of
from shapelint.rewriting.edition import Edition
from shapelint.rewriting.inputs import declared_shapes, with_input_shapes
from shapelint.rewriting.interfaces import with_own_interfaces
from shapelint.rewriting.records import Renewal, Types, states_shapes, types_in
from shapelint.rewriting.signatures import require_tensors
from shapelint.types import Shape


class Workspace:
    def __init__(self, source: Source, inputs: Mapping[str, InputSpec], registry: Registry) -> None:
        self.archive = Archive(source, InputShapes(inputs, None).of)
        model = select_models(self.archive.models, (), None)[0]
        self._context = infer_model(model, registry, Options(), inputs, ())
        inference = self._context.inference
        self.state = IncrementalInference(inference.program, inference.settings, exported_functions(model))
        self._given = TensorNames(model, None).feeds(inputs)
        self._original = Edition(self.archive, inference.program.registry, model, model.graph)
        self._edition = self.state.version, self._original
        self._consistent = self._original
        """The last edition whose signatures, object graph and recorded shapes were up to date."""
        self._types: tuple[Edition, Types] | None = None
        self._analysis: tuple[int, CheckContext] | None = None
        self._report: tuple[int, Report] | None = None
        self._provers: dict[str | None, tuple[object, Provers]] = {}

    # The model as it stands

    @property
    def edition(self) -> Edition:
        if self._edition[0] != self.state.version:
            self._edition = self.state.version, evolve(self._edition[1], graph=self.state.graph())
        return self._edition[1]

    def analysis(self) -> CheckContext:
        """A full inference of the graph as it stands, which later edits leave alone."""
        if self._analysis is None or self._analysis[0] != self.state.version:
            inference = self.state.infer_afresh()
            model = evolve(self.edition.model, graph=inference.program.source)
            self._analysis = self.state.version, self._context._replace(model=model, inference=inference)
        return self._analysis[1]

    def report(self) -> Report:
        if self._report is None or self._report[0] != self.state.version:
            context = self.analysis()
            self._report = self.state.version, Report(context, run_checks(context), self.archive.name)
        return self._report[1]

    def derivation(self, contract: str) -> Derivation:
        """A contract of the model as it stands, with the walk that it rests on."""
        if contract not in (keys := self.contract_keys()):
            raise UsageError(f"there is no contract '{contract}'; the model has {format_list(keys, len(keys))}")
        return proof_of(self.report(), contract)

    def contract_keys(self) -> list[str]:
        return list(self.edition.signatures) or [GRAPH]

    def provers(self, contract: str | None) -> Provers:
        """The provers, cached until the next edit, so that many questions cost only one pass over the graph."""
        if contract is None:
            self.state.catch_up()
        basis = self.state.version, None if contract else self.state.session
        if contract not in self._provers or self._provers[contract][0] != basis:
            provers = (
                Provers.under(self.derivation(contract)) if contract else Provers(self.state.symbols, self.state.feeds)
            )
            self._provers[contract] = basis, provers
        return self._provers[contract][1]

    def context_of(self, edition: Edition) -> CheckContext:
        """An edition inferred as if read from a file, without the shapes and types that the user gave."""
        settings = _settings(edition, [])
        inference = infer(edition.program, settings._replace(pins=asset_pins(edition.model, edition.program)))
        return self._context._replace(model=edition.model, inference=inference)

    def inference_with(self, feeds: list[Feed]) -> Inference:
        """The model as it stands, inferred for other inputs and without the shapes that are recorded in it."""
        return infer(self.edition.program, _settings(self.edition, feeds)._replace(trusts_records=False))

    def report_on(self, edition: Edition) -> Report:
        context = self.context_of(edition)
        return Report(context, run_checks(context), self.archive.name)

    @cached_property
    def named_outside(self) -> dict[str | None, set[str]]:
        """For each body, the node names that the model's metadata or the user's ``inputs`` may refer to."""
        model = self._edition[1].model
        named = nodes_looked_up(object_graph(model))
        named[None] |= {*nodes_named_by(model), *(feed.node for feed in self.state.feeds)}
        return named

    @property
    def fed_nodes(self) -> list[str]:
        """The nodes that the user gave shapes for."""
        return [feed.node for feed in self._given if feed.node in self.state.drafts[None].nodes]

    # Keeping all loaders' views of the model consistent

    def consistent(self, shapes: Mapping[str, Shape] | None = None) -> Edition:
        """The edited model with the placeholders' new ``shapes``, and with every recorded shape brought up to date."""
        edition, before = self.edition, self._consistent
        if edition is before and not shapes:
            return edition
        earlier = declared_shapes(before)
        edited = {name: shape for name, shape in declared_shapes(edition).items() if earlier.get(name, shape) != shape}
        edition = with_input_shapes(edition, {**edited, **(shapes or {})})
        if not states_shapes(edition):
            return edition
        old, new = self._types_of(before), self._types_of(edition)
        renewed = Renewal(before, old, edition, new).renewed()
        self._types = renewed, new
        return renewed

    def _types_of(self, edition: Edition) -> Types:
        if self._types and self._types[0] is edition:
            return self._types[1]
        settings = _settings(edition, [])._replace(exports=exported_functions(edition.model), trusts_records=False)
        return types_in(infer(edition.program, settings))

    def to_write(self) -> Edition:
        """The edition to save. Raises `UsageError` unless every loader would see the same model."""
        if self.edition is self._original:
            return self.edition
        require_tensors(self.edition, self._original)
        self.require_agreement()
        return with_own_interfaces(self.consistent(), self._original)

    def require_agreement(self) -> None:
        grounds = grounds_of(self.edition)
        if parts := broken(self._vouched, grounds):
            raise UsageError(grounds[parts[0]][1])

    @cached_property
    def _vouched(self) -> Grounds:
        return grounds_of(self._original)

    @contextmanager
    def keeping_agreement(self) -> Iterator[None]:
        """Wrap an edit that affects a session and ``tf.saved_model.load`` alike.

        Parts on which the two already disagreed stay marked as broken.
        """
        parts = broken(self._vouched, grounds_of(self.edition))
        yield
        self._vouched = grounds_of(self.edition) | {
            part: self._vouched[part] for part in parts if part in self._vouched
        }

    def adopt(self, edition: Edition, *, is_consistent: bool, resized: Mapping[str, Shape] | None = None) -> None:
        """Make ``edition``, the result of a pass, the current model."""
        names = {node.name for node in edition.graph.nodes}.difference(resized or ())
        with self.keeping_agreement():
            self._given = [feed for feed in self._given if feed.node in names]
            self.state.replace_graph(edition.graph, _settings(edition, self._given), exported_functions(edition.model))
            self._edition = self.state.version, edition
        vars(self).pop("named_outside", None)
        if is_consistent:
            self._consistent = edition

    @property
    def is_consistent(self) -> bool:
        return self.edition is self._consistent


def _settings(edition: Edition, given: list[Feed]) -> Settings:
    names = TensorNames(edition.model, None)
    return Settings(tuple(names.with_signature_feeds(given)), fetches=names.used([], edition.program))
