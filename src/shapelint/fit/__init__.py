"""Checking a call of Keras's ``fit`` before it trains.

`job` leads. The data becomes `batches`, from `arrays`, `sequences` or `pipelines`. `steps` has Keras trace a step for
them, in `isolation`, and the engine infers it for each kind of batch. `lints` and `supply` add what no op refuses, and
`wording` puts it all in the user's terms. Only `call` may be imported without TensorFlow.
"""

from shapelint.fit.call import Fit

__all__ = ["Fit"]
