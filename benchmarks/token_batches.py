"""Prepares batches of sequences whose shapes seldom repeat, and prints the seconds that each step took."""

import json
import time

import numpy as np

import restride as rs

HEADS, WIDTH, VOCABULARY = 8, 256, 5000


def step(table, ids):
    batch, length = ids.shape
    mask = (ids != 0).t().contiguous()
    states = table[ids]
    heads = states.view(batch, length, HEADS, -1)
    queries = heads.permute(0, 2, 1, 3).contiguous()
    keys = heads.permute(0, 2, 3, 1).to(rs.bfloat16, memory_format=rs.contiguous_format)
    channels_first = states.transpose(1, 2).contiguous()
    return ids.t().contiguous(), mask, queries, keys, channels_first, states.mean(1), mask.sum(0)


def main():
    rng, times = np.random.default_rng(0), []
    table = rs.from_numpy(rng.random((VOCABULARY, WIDTH), np.float32))  # it starts Numba, which is no stall of ours
    for _ in range(1500):
        shape = rng.integers(1, 33), int(np.clip(rng.lognormal(4.3, 1.1), 2, 512))
        ids = rs.from_numpy(rng.integers(0, VOCABULARY, shape))
        start = time.perf_counter()
        step(table, ids)
        times.append(time.perf_counter() - start)
    print(json.dumps(times))


if __name__ == "__main__":
    main()
