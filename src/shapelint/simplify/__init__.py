"""A simplifier for inference. It uses the public interface alone, as a converter of your own would."""

from shapelint.simplify.driver import BrokenContractError, Size, Summary, simplify

__all__ = ["BrokenContractError", "Size", "Summary", "simplify"]
