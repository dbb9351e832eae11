"""Random numbers, beside PyTorch's and NumPy's."""

from functools import partial

import numpy as np
import torch
from measuring import Table, race
from tracked.draws import CALLS, ONE_NUMBER, probabilities

import restride as rs

OVER_PYTORCH = {"Over PyTorch": ("{:.2f}", lambda times: times["PyTorch"] / times["restride"])}


def draws(matches, rounds):
    def over_the_faster(times):
        return min(time for name, time in times.items() if name != "restride") / times["restride"]

    ratios = OVER_PYTORCH | {"Over the faster": ("{:.2f}", over_the_faster)}
    table, p = Table("Random numbers", ["NumPy", "PyTorch", "restride"], ratios), probabilities()
    for name, (call, in_numpy) in CALLS.items():
        if matches(name):
            calls = {"PyTorch": partial(call, torch, torch.tensor(p)), "restride": partial(call, rs, rs.tensor(p))}
            torch.manual_seed(0), rs.manual_seed(0)
            np.testing.assert_allclose(*(each().double().numpy() for each in calls.values()), rtol=1e-3, atol=1e-6)
            numpys = {"NumPy": partial(in_numpy, np.random.default_rng(0), p)} if in_numpy else {}
            table.add(name, race(calls | numpys, rounds))
    if table.rows:
        table.summarise()
    table = Table("One random number", ["PyTorch", "restride"], OVER_PYTORCH, "µs")
    for name, call in ONE_NUMBER.items():
        table.add(f"`{name}`", race({"PyTorch": partial(call, torch), "restride": partial(call, rs)}, 10 * rounds))
    table.summarise()
