"""A report as ``diff`` sees it: the plain inventory of one MetaGraph, which is also what a team keeps."""

from shapelint.report.kept.meta_graph import Mentioned, format_of, plain_meta_graph

__all__ = ["Mentioned", "format_of", "plain_meta_graph"]
