"""Lints of a whole model. Each is a function from a `CheckContext` to findings."""

from collections.abc import Iterator
from itertools import chain

from shapelint.checks import loading, structure
from shapelint.checks.callables import check_something_is_callable
from shapelint.checks.callbacks import check_callbacks
from shapelint.checks.checkpoint import check_assets, check_checkpoint
from shapelint.checks.custom_ops import check_custom_ops
from shapelint.checks.devices import check_placement
from shapelint.checks.finding import CheckContext, Finding
from shapelint.checks.inferred import check_links
from shapelint.checks.initializers import check_iterators, check_loaded_resources
from shapelint.checks.lints.arrays import check_array_reuse
from shapelint.checks.lints.dead import check_dead_outputs
from shapelint.checks.lints.memory import check_tensor_sizes
from shapelint.checks.lints.overflow import check_ordinary_sizes
from shapelint.checks.lints.sizes import check_sizes_of_data
from shapelint.checks.lints.training import check_training_mode
from shapelint.checks.locating import as_loaded
from shapelint.checks.modules import check_modules
from shapelint.checks.nearest_sizes import check_nodes_at_given_sizes
from shapelint.checks.recorded import check_recorded_inputs, check_recorded_shapes
from shapelint.checks.releases import check_release, check_unknown_attrs
from shapelint.checks.runtimes import as_compiled, must_compile
from shapelint.checks.satisfiability import check_satisfiability
from shapelint.checks.serving import check_serving
from shapelint.checks.side_files import check_side_files
from shapelint.checks.signatures import check_collections, check_signatures
from shapelint.diagnostics import Code


def _check_bodies(context: CheckContext) -> Iterator[Finding]:
    return as_loaded(context, chain(check_links(context), as_compiled(context, check_nodes_at_given_sizes(context))))


def _check_compilation(context: CheckContext) -> Iterator[Finding]:
    """Most graphs compile nothing, and need not load the checks of what does."""
    if context.options.runtime == "xla" or any(map(must_compile, context.inference.instances)):
        from shapelint.checks.xla import check_compilation

        yield from check_compilation(context)


def _check_tfjs(context: CheckContext) -> Iterator[Finding]:
    from shapelint.checks.tfjs import check_tfjs

    return check_tfjs(context)


_FOR_ANY_RUNTIME = (
    _check_bodies,
    check_satisfiability,
    check_sizes_of_data,
    check_dead_outputs,
    check_array_reuse,
    check_tensor_sizes,
    check_ordinary_sizes,
    check_training_mode,
    check_signatures,
    check_side_files,
    check_serving,
)
_FOR_TENSORFLOW = (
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
    check_placement,
    check_modules,
    _check_compilation,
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
"""These are about how TensorFlow loads a model, which is not how TensorFlow.js does."""


def run_checks(context: CheckContext) -> list[Finding]:
    """The refiner meets an unknown op at every node that has it; `check_custom_ops` says the same once."""
    checks = _FOR_ANY_RUNTIME + ((_check_tfjs,) if context.model.format == "tfjs" else _FOR_TENSORFLOW)
    findings = [found for check in checks for found in check(context) if found.diagnostic.code is not Code.UNKNOWN_OP]
    return [*check_custom_ops(context), *findings]


__all__ = ["CheckContext", "Finding", "run_checks"]
