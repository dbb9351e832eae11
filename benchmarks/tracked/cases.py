"""What the suites share whose cases run on any library: `call_for(library, case)` prepares one, and gives its call."""

import numpy as np

import restride as rs


def functional_call(cases, library, case):
    """A `call_for` where a case is a shape, and a call on a library's `nn.functional` and a tensor of that shape."""
    shape, call = cases[case]
    x = library.tensor(np.random.default_rng(0).standard_normal(shape, np.float32))
    return lambda: call(library.nn.functional, x)


def timing(cases, call_for):
    """The base of an asv class that times each case on restride."""

    class Timing:
        params = (tuple(cases),)
        param_names = ("case",)

        def setup(self, case):
            self.call = call_for(rs, case)
            self.call()

        def time_call(self, _case):
            self.call()

    return Timing
