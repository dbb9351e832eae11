"""Times restride against a plain copy, NumPy, PyTorch and JAX in one run, checks the values, and prints Markdown."""

import os

# Read when PyTorch loads: give it huge pages, as NumPy has, and keep its idle threads from spinning.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

import argparse
import re

import compare_calls
import compare_copies
import compare_resize
import torch
import workloads

import restride as rs


def main():
    def copies(title, cases):
        chosen = [case for case in cases if re.search(options.match, case.name)]
        return compare_copies.copies(title, chosen, options.rounds, options.allocating)

    def everyday():
        table = copies("Everyday layouts and casts", workloads.load("workloads"))
        if options.chart:
            compare_copies.draw(table, options.chart)

    sections = {
        "workloads": everyday,
        "hptt": lambda: copies("The 57 HPTT cases", workloads.load("hptt57")),
        "random": lambda: copies("Random layouts", workloads.random_workloads(40, options.seed)),
        "convert": compare_copies.conversions,
        "scaling": compare_copies.scaling,
        "resize": lambda: compare_resize.resizes(options.match, options.rounds),
        "joins": compare_calls.joins,
        "arithmetic": compare_calls.arithmetic,
        "overhead": compare_calls.overhead,
        "startup": compare_calls.startup,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=["workloads"], help=f"any of: all, {', '.join(sections)}")
    parser.add_argument("--allocating", action="store_true", help="time calls that allocate their output")
    parser.add_argument(
        "--match", default="", help="only copies and resizes whose name matches this regular expression"
    )
    parser.add_argument("--rounds", type=int, default=5, help="turns that each contender takes on a case")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0, help="of the random layouts")
    parser.add_argument("--chart", help="draw the workloads into this SVG file")
    options = parser.parse_args()
    if unknown := set(options.sections) - {"all", *sections}:
        parser.error(f"unknown sections {sorted(unknown)}")
    torch.set_num_threads(options.threads)
    rs.set_num_threads(options.threads)
    for name in sections if "all" in options.sections else options.sections:
        sections[name]()


if __name__ == "__main__":
    main()
