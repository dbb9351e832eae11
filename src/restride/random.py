"""The functions of `torch.random`: seeds and states of the default generator."""

from .ops.random.streams import (
    default_generator,
    fork_rng,
    get_rng_state,
    initial_seed,
    manual_seed,
    seed,
    set_rng_state,
)
from .support.naming import name_exports as _name_exports

__all__ = ["default_generator", "fork_rng", "get_rng_state", "initial_seed", "manual_seed", "seed", "set_rng_state"]

_name_exports(globals(), __all__)
