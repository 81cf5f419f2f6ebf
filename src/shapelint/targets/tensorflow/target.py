"""TensorFlow as a target. Runtimes that are built on TensorFlow extend it."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from shapelint.checks import Check, CheckContext, Finding, Target, loading, structure
from shapelint.checks.callables import check_something_is_callable
from shapelint.checks.callbacks import check_callbacks
from shapelint.checks.checkpoint import check_assets, check_checkpoint
from shapelint.checks.initializers import check_iterators, check_loaded_resources
from shapelint.checks.loaders import PYTHON
from shapelint.checks.recorded import check_recorded_inputs
from shapelint.checks.releases import check_release, check_unknown_attrs
from shapelint.checks.signatures import check_collections
from shapelint.diagnostics import Code, Diagnostic, Restriction
from shapelint.refiner import Inference, NodeInstance
from shapelint.targets.compilation import is_overlooked_by_xla, is_under_xla, launches, pinned_device
from shapelint.targets.tensorflow.modules import check_modules, unknown_modules
from shapelint.targets.tensorflow.placement import check_placement
from shapelint.targets.tensorflow.records import check_recorded_shapes

_LIFTED_BY_A_GPU = (Restriction.INDEX_BOUNDS, Restriction.SORTED_SEGMENTS)


class TensorFlow(Target):
    """A node runs on the CPU, unless the graph or the user assigns it to a GPU or to XLA."""

    name = "tensorflow"
    loader = PYTHON
    checks: tuple[Check, ...] = (
        structure.check_names,
        structure.check_colocation,
        structure.check_device_strings,
        structure.check_versions,
        structure.check_library,
        structure.check_function_attrs,
        structure.check_argument_names,
        structure.check_argument_types,
        check_unknown_attrs,
        check_recorded_shapes,
        check_recorded_inputs,
        check_release,
        check_callbacks,
        check_modules,
        loading.check_loading_nodes,
        loading.check_loading_feeds,
        loading.check_table_files,
        loading.check_object_graph,
        check_something_is_callable,
        check_collections,
        check_loaded_resources,
        check_iterators,
        check_checkpoint,
        check_assets,
    )

    def compiles(self, instance: NodeInstance) -> bool:
        """Whether XLA's kernels run the node."""
        return is_under_xla(instance)

    def lifts(self, restriction: Restriction, instance: NodeInstance, context: CheckContext) -> bool:
        if self.compiles(instance):
            return True
        devices = {pinned_device(instance), context.options.device}
        return "GPU" in devices and "CPU" not in devices and restriction in _LIFTED_BY_A_GPU

    def tolerates(self, diagnostic: Diagnostic, instance: NodeInstance, context: CheckContext) -> bool:
        if is_overlooked_by_xla(diagnostic, instance) and self.compiles(instance):
            return True
        return super().tolerates(diagnostic, instance, context)

    def importer(self, inference: Inference) -> Callable[[NodeInstance], Diagnostic | None]:
        from shapelint.targets.tensorflow.importer import Importer

        return Importer(inference).refusal

    def illegal_nodes(self, context: CheckContext) -> Iterator[Finding]:
        """Placement is checked only if the user names a device. The XLA checks are imported only when needed."""
        yield from check_placement(context)
        if any(launches(context)):
            from shapelint.targets.xla.legality import illegal_nodes, launched_clusters

            yield from illegal_nodes(launched_clusters(context), context.options.device)

    def unknown_nodes(self, context: CheckContext) -> Iterator[Finding]:
        """With no device named, a node without a CPU kernel is unproved but not an error, since it may run on a GPU."""
        on_device = context._replace(options=context.options._replace(device=context.options.device or "CPU"))
        yield from (found for found in check_placement(on_device) if found.diagnostic.code is Code.NO_KERNEL)
        yield from unknown_modules(context)
        if any(launches(context)):
            from shapelint.targets.xla.legality import launched_clusters, unknown_nodes

            yield from unknown_nodes(launched_clusters(context), context.options.device)


TARGET = TensorFlow()
