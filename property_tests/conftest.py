"""Property tests are seeded and quick. ``--hypothesis-profile long`` searches far and at random instead."""

from hypothesis import HealthCheck, settings

_UNHURRIED = {"deadline": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", derandomize=True, max_examples=100, **_UNHURRIED)
settings.register_profile("long", derandomize=False, max_examples=1000, **_UNHURRIED)
settings.load_profile("quick")
