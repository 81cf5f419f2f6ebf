"""What XLA refuses to compile.

`regions` finds the code that XLA compiles. `walk` inlines it, gives each tensor the type (`views`) and the
`binding_times` that XLA sees, and keeps what `liveness` leaves. The other modules each judge one kind of fault there.
"""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks.finding import CheckContext, Finding
from shapelint.checks.xla.constants import check_constant_inputs, check_strides
from shapelint.checks.xla.control_flow import check_branch_results, check_loop_variables, check_skipped_code
from shapelint.checks.xla.lists import check_boundaries, check_list_sizes
from shapelint.checks.xla.regions import regions
from shapelint.checks.xla.support import check_kernels


def check_compilation(context: CheckContext) -> Iterator[Finding]:
    for region in regions(context):
        yield from check_kernels(region, context.options.device)
        yield from check_constant_inputs(region)
        yield from check_strides(region)
        yield from check_loop_variables(region)
        yield from check_branch_results(region)
        yield from check_skipped_code(region)
        yield from check_list_sizes(region)
        yield from check_boundaries(region)
