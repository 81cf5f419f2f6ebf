"""Dropping the nodes and the functions that nothing needs."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from shapelint.graph import Function, Node, decode_attrs, split_tensor_name
from shapelint.graph.draft import colocated_with
from shapelint.graph.exports import nodes_named_in
from shapelint.refiner import ResolvedGraph, ResolvedNode, live_part
from shapelint.registry import Access, Makes, Trait
from shapelint.rewriting.edition import Edition, names_in, with_nodes
from shapelint.rewriting.reach import closure, producers, saver_roots, serving_roots

VARIABLE_COLLECTIONS = ("variables", "trainable_variables", "local_variables")
_FOR_LOADERS = ("table_initializer", "saved_model_train_op", "asset_filepaths", "queue_runners")
"""The other collections whose nodes a loader or its caller runs."""


def pruned(edition: Edition, keep: Collection[str]) -> Edition:
    """``keep`` has top-level nodes. Without it and without signatures, any top-level node may be a client's."""
    has_interface = bool(keep or edition.signatures or edition.objects.nodes)
    graph = edition.program.main
    needed = _needed(graph, _top_level_roots(edition, keep)) if has_interface else set(graph.nodes)
    if edition.model.format != "saved_model":
        needed = _needed(graph, needed | _initializers(graph, needed))
    nodes = [node for node in edition.graph.nodes if node.name in needed]
    functions = _used_functions(edition, nodes)
    result = edition.with_graph(
        nodes, (functions[each.name] for each in edition.graph.functions if each.name in functions)
    )
    return without_mentions(result, graph.nodes.keys() - needed)


def _top_level_roots(edition: Edition, keep: Collection[str]) -> set[str]:
    roots = {*keep, *serving_roots(edition), *saver_roots(edition), *edition.looked_up[None]}
    collections = edition.model.meta.collection_def
    for key in collections.keys() & {*_FOR_LOADERS, *VARIABLE_COLLECTIONS}:
        roots |= nodes_named_in(collections[key].SerializeToString())
    return roots


def _initializers(graph: ResolvedGraph, needed: set[str]) -> set[str]:
    """What fills the resources that are needed. Without a SavedModel's loader, the client runs those nodes by name."""

    def fills(node: ResolvedNode) -> bool:
        made = graph.nodes[name].traits.get(Makes) if (name := node.sources[0][0]) in needed else None
        return Access.ASSIGN in node.traits if made is Makes.VARIABLE else made is Makes.TABLE and not node.output_count

    groups: dict[str, list[str]] = {}
    for node in graph.nodes.values():
        for control in node.controls if Trait.GROUP in node.traits else ():
            groups.setdefault(control, []).append(node.name)
    fillers = [node.name for node in graph.nodes.values() if node.sources and fills(node)]
    return closure(fillers, lambda name: groups.get(name, ()))


def _needed(graph: ResolvedGraph, roots: Iterable[str]) -> set[str]:
    def needs(name: str) -> list[str]:
        node = graph.nodes.get(name)
        return [*producers(graph, name), *colocated_with(node.definition)] if node else []

    return closure(roots, needs) & graph.nodes.keys()


def _pruned_function(edition: Edition, function: Function) -> Function:
    """A body whose edges cannot all be resolved, as where it has attrs, is left whole."""
    graph = edition.body(function.name)
    if function.signature.attr or graph.diagnostics or any(node.diagnostics for node in graph.nodes.values()):
        return function
    needed = _needed(graph, [*live_part(graph).nodes, *edition.looked_up.get(function.name, ())])
    return with_nodes(function, [node for node in function.nodes if node.name in needed])


def _used_functions(edition: Edition, top_level: list[Node]) -> dict[str, Function]:
    library = edition.program.own_functions
    implementations: dict[str | None, list[str]] = {}
    for function in library.values():
        implementations.setdefault(function.implements, []).append(function.name)
    implementations.pop(None, None)
    used: dict[str, Function] = {}

    def needs(name: str) -> Iterator[str]:
        if name in library:
            function = used[name] = _pruned_function(edition, library[name])
            yield from (callee for node in function.nodes for callee in edition.functions_named_by(node))
            yield from names_in(decode_attrs(function.encoded_attrs).values())
            yield from implementations.get(function.implements, ())

    called = [name for node in top_level for name in edition.functions_named_by(node)]
    closure([*called, *functions_named_outside(edition)], needs)
    return used


def functions_named_outside(edition: Edition) -> set[str]:
    """The functions that the object graph, the aliases and the table of gradients name."""
    library = edition.archive.gradients(edition.source)
    return {
        *edition.objects.concrete_functions,
        *(name for name in edition.looked_up if name),
        *edition.model.meta.meta_info_def.function_aliases,
        *(name for each in library.gradient for name in (each.function_name, each.gradient_func)),
        *(each.gradient_func for each in library.registered_gradients),
    }


def without_mentions(edition: Edition, gone: set[str]) -> Edition:
    """Python looks up every member of every collection, so those that name a node which is gone must go too."""
    if not gone or not edition.model.meta.collection_def:
        return edition
    metadata = edition.metadata()
    for key, collection in list(metadata.collection_def.items()):
        names, messages = collection.node_list.value, collection.bytes_list.value
        count = len(names) + len(messages)
        if names:
            names[:] = [name for name in names if split_tensor_name(name)[0] not in gone]
        if messages:
            messages[:] = [each for each in messages if gone.isdisjoint(nodes_named_in(each))]
        if count and not names and not messages:
            del metadata.collection_def[key]
    return edition.with_metadata(metadata)
