"""Caches, CPU quotas and memory limits, read from files laid out as Linux lays them out."""

import os

import pytest

from restride.support import machine

pytestmark = pytest.mark.numpy_only


def lay_out(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    return root


@pytest.mark.parametrize(
    ("membership", "files", "cpus"),
    [
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/pod/box", {"pod/cpu.max": "400000 100000", "pod/box/cpu.max": "max 100000"}, 4),
        ("0::/", {"cpu.max": "5000 100000"}, 1),
        (
            "4:cpu,cpuacct:/docker/abc",
            {"cpu,cpuacct/cpu.cfs_quota_us": "200000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
            2,
        ),
        ("4:cpuacct,cpu:/", {"cpu,cpuacct/cpu.cfs_quota_us": "300", "cpu,cpuacct/cpu.cfs_period_us": "100"}, 3),
        ("4:cpu:/a", {"cpu,cpuacct/a/cpu.cfs_quota_us": "300", "cpu,cpuacct/a/cpu.cfs_period_us": "100"}, 3),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_a_quota_limits_the_cpus(tmp_path, monkeypatch, membership, files, cpus):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)))
    files = {"proc/self/cgroup": membership} | {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    assert machine.usable_cpus(lay_out(tmp_path, files)) == cpus


@pytest.mark.parametrize(
    ("membership", "files", "nbytes"),
    [
        ("0::/", {"memory.max": "5000", "memory.high": "max"}, 5000),
        ("0::/pod/box", {"pod/memory.high": "4000", "pod/box/memory.max": "5000"}, 4000),
        ("0::/", {"memory.max": "max"}, 1 << 32),
        ("7:memory:/docker/abc\n0::/", {"memory/memory.limit_in_bytes": "5000"}, 5000),
        ("7:memory:/", {"memory/memory.limit_in_bytes": "9223372036854771712"}, 1 << 32),
        ("0::/", {}, 1 << 32),
    ],
)
def test_a_container_limits_the_memory(tmp_path, monkeypatch, membership, files, nbytes):
    monkeypatch.setattr(os, "sysconf", lambda _: 1 << 16)
    files = {"proc/self/cgroup": membership} | {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    assert machine.usable_memory(lay_out(tmp_path, files)) == nbytes


def test_caches_are_read_or_assumed(tmp_path):
    assert machine.cache_sizes(tmp_path).keys() == {2, 3}
    caches = enumerate([(1, 48), (1, 32), (2, 2048), (3, 307200)])
    files = {
        f"cache/index{index}/{name}": text
        for index, (level, size) in caches
        for name, text in (("level", str(level)), ("size", f"{size}K"))
    }
    assert machine.cache_sizes(lay_out(tmp_path, files)) == {2: 2 << 20, 3: 300 << 20}
