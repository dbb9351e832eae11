"""Times restride against a plain copy, NumPy, PyTorch and JAX in one run, checks the values, and prints Markdown."""

import os

# Read when PyTorch loads: give it huge pages, as NumPy has, and keep its idle threads from spinning.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

import argparse
import re
from pathlib import Path

import compare_calls
import compare_copies
import compare_draws
import compare_jobs
import compare_lines
import compare_order
import compare_resize
import compare_windows
import jobs
import torch
import workloads
from measuring import draw
from tracked import filters, mixed, pooling, rows, spectra, warps

import restride as rs


def main():
    def copies(title, cases):
        chosen = [case for case in cases if matches(case.name)]
        return compare_copies.copies(title, chosen, options.rounds, options.allocating)

    def everyday():
        table = copies("Everyday layouts and casts", workloads.load("workloads"))
        if options.charts:
            draw(
                table,
                options.charts / "speed.svg",
                "plain copy",
                "Speed, % of the fastest plain copy of as many bytes",
                100,
            )

    def everyday_jobs():
        table = whole_jobs("Whole jobs", jobs.JOBS, inductor | {"jax.jit": compare_jobs.with_jax})
        if options.charts:
            draw(table, options.charts / "jobs.svg", "PyTorch", "Speed, in multiples of eager PyTorch's")

    def matches(name):
        return re.search(options.match, name)

    def whole_jobs(title, cases, peers):
        peers = peers if options.compilers else {}
        return compare_jobs.whole_jobs(title, [job for job in cases if matches(job.__name__)], options.rounds, peers)

    inductor = {"torch.compile": compare_jobs.with_torch_compile}
    sections = {
        "jobs": everyday_jobs,
        "variations": lambda: whole_jobs("Other jobs of the same kinds", jobs.VARIATIONS, inductor),
        "mixed": lambda: whole_jobs(
            "Jobs that select, sort, count, scatter, draw, filter or warp", mixed.JOBS.values(), {}
        ),
        "operations": lambda: compare_jobs.operations(matches, options.rounds),
        "small": compare_jobs.small_calls,
        "memory": lambda: compare_jobs.memory(jobs.JOBS),
        "cold": lambda: compare_jobs.cold_starts(matches),
        "workloads": everyday,
        "hptt": lambda: copies("The 57 HPTT cases", workloads.load("hptt57")),
        "random": lambda: copies("Random layouts", workloads.random_workloads(40, options.seed)),
        "convert": compare_copies.conversions,
        "scaling": compare_copies.scaling,
        "resize": lambda: compare_resize.resizes(options.match, options.rounds),
        "rows": lambda: compare_windows.beside_pytorch("Softmax and its kin", rows, matches, options.rounds),
        "order": lambda: compare_order.order(matches, options.rounds),
        "lines": lambda: compare_lines.lines(matches, options.rounds),
        "draws": lambda: compare_draws.draws(matches, options.rounds),
        "filters": lambda: compare_windows.beside_pytorch("Convolutions", filters, matches, options.rounds),
        "warps": lambda: compare_windows.beside_pytorch("Warps", warps, matches, options.rounds),
        "pooling": lambda: compare_windows.beside_pytorch("Pooling", pooling, matches, options.rounds),
        "spectra": lambda: compare_windows.beside_pytorch("Fourier transforms", spectra, matches, options.rounds),
        "opencv": lambda: compare_windows.beside_opencv(matches, options.rounds),
        "joins": compare_calls.joins,
        "overhead": compare_calls.overhead,
        "stalls": compare_calls.stalls,
        "startup": compare_calls.startup,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=["workloads"], help=f"any of: all, {', '.join(sections)}")
    parser.add_argument("--allocating", action="store_true", help="time calls that allocate their output")
    parser.add_argument("--match", default="", help="only cases whose name matches this regular expression")
    parser.add_argument("--rounds", type=int, default=5, help="turns that each contender takes on a case")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0, help="of the random layouts")
    parser.add_argument("--charts", type=Path, metavar="FOLDER", help="draw the jobs and the workloads there")
    parser.add_argument("--compilers", action="store_true", help="run the jobs under torch.compile and jax.jit too")
    options = parser.parse_args()
    if unknown := set(options.sections) - {"all", *sections}:
        parser.error(f"unknown sections {sorted(unknown)}")
    torch.set_num_threads(options.threads)
    rs.set_num_threads(options.threads)
    for name in sections if "all" in options.sections else options.sections:
        sections[name]()


if __name__ == "__main__":
    main()
