import ast
from importlib import import_module

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def module_markers(path):
    """The names in a module's `pytestmark`, read without importing the module."""
    for statement in ast.parse(path.read_bytes()).body:
        match statement:
            case ast.Assign(targets=[ast.Name("pytestmark")], value=markers):
                return {node.attr for node in ast.walk(markers) if isinstance(node, ast.Attribute)}
    return set()


def pytest_ignore_collect(collection_path, config):
    """pytest imports a module before it looks at markers, but `-m numpy_only` runs where most cannot be imported."""
    if config.getoption("markexpr") == "numpy_only" and collection_path.match("test_*.py"):
        return "numpy_only" not in module_markers(collection_path) or None  # None leaves it to pytest's own rules
    return None


@pytest.fixture
def small_pieces(monkeypatch):
    """Short lines are cut into pieces, and shared among three threads, as long ones are."""
    lines = import_module("restride.engine.lines")
    monkeypatch.setattr("restride.engine.lines.plan_of_units", lines.plan_of_units.__wrapped__)
    monkeypatch.setattr("restride.engine.lines.SMALLEST_PIECE", 256)
    monkeypatch.setattr("restride.engine.threads.BYTES_PER_THREAD", 1)
    monkeypatch.setattr("restride.engine.planning.plan.BYTES_PER_THREAD", 0)
    monkeypatch.setattr("restride.engine.threads._pool.thread_count", 3)
