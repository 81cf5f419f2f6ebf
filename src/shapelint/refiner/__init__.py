"""The walk that gives every tensor a type."""

from shapelint.refiner.context import InferenceContext, Key
from shapelint.refiner.feeds import Feed
from shapelint.refiner.inference import Inference, Site
from shapelint.refiner.outcome import Activation, Outcome, Reach
from shapelint.refiner.plan import Plan, Step

__all__ = ["Activation", "Feed", "Inference", "InferenceContext", "Key", "Outcome", "Plan", "Reach", "Site", "Step"]
