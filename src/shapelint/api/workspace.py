"""What a refiner and the bodies that it hands out have in common."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from attrs import evolve

from shapelint.api.analyze import infer_model, select_models
from shapelint.api.tensor_names import InputShapes, InputSpec
from shapelint.checks import CheckContext
from shapelint.checks.options import Options
from shapelint.formats import Source
from shapelint.formats.archive import Archive
from shapelint.graph.exports import exported_functions, nodes_named_by
from shapelint.refiner.incremental import IncrementalInference
from shapelint.registry import Registry


class Workspace:
    def __init__(self, source: Source, inputs: Mapping[str, InputSpec], registry: Registry) -> None:
        self.archive = Archive(source, InputShapes(inputs, None).of)
        self.model = select_models(self.archive.models, (), None)[0]
        self._context = infer_model(self.model, registry, Options(), inputs, ())
        inference = self._context.inference
        self.state = IncrementalInference(inference.program, inference.settings, exported_functions(self.model))
        self._analysis: tuple[int, CheckContext] | None = None

    def analysis(self) -> CheckContext:
        """A full inference of the graph as it stands, which later edits leave alone."""
        if self._analysis is None or self._analysis[0] != self.state.version:
            inference = self.state.infer_afresh()
            model = evolve(self.model, graph=inference.program.source)
            self._analysis = self.state.version, self._context._replace(model=model, inference=inference)
        return self._analysis[1]

    @cached_property
    def named_outside(self) -> frozenset[str]:
        """What the model's metadata, and the user's ``inputs``, may call a top-level node."""
        return frozenset([*nodes_named_by(self.model), *(feed.node for feed in self.state.feeds)])
