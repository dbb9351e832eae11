"""The manual is true: its code runs, its links lead somewhere, and every public name is described."""

import doctest
import importlib
import inspect
import pkgutil
import re
import runpy
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest
import torch
from markdown_it import MarkdownIt

import restride

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = ["restride", *(module.name for module in pkgutil.walk_packages(restride.__path__, "restride."))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(autouse=True)
def _sandbox(tmp_path, monkeypatch):
    """Examples may write files and set the number of threads."""
    monkeypatch.chdir(tmp_path)
    threads = restride.get_num_threads()
    yield
    restride.set_num_threads(threads)


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def run_doctest(test):
    report = []
    results = doctest.DocTestRunner(optionflags=FLAGS, verbose=False).run(test, out=report.append, clear_globs=False)
    assert not results.failed, "".join(report)


@each_page
def test_the_code_on_a_page_runs(page):
    namespace = {"__name__": "__main__"}
    for block in (token for token in tokens_of(page) if token.type == "fence"):
        line = block.map[0] + 1
        if block.info == "python":
            exec(compile("\n" * line + block.content, str(page), "exec"), namespace)
        elif block.info == "pycon":
            test = doctest.DocTestParser().get_doctest(block.content, {}, page.name, str(page), line)
            assert test.examples, f"the pycon block at line {line} has no prompt"
            test.globs = namespace
            run_doctest(test)


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_in_docstrings_run(name):
    for test in doctest.DocTestFinder().find(
        importlib.import_module(name), extraglobs={"restride": restride, "np": np}
    ):
        run_doctest(test)


def anchors_of(page):
    """The fragments that GitHub gives to the headings."""
    tokens = tokens_of(page)
    headings = [text.content for opening, text in pairwise(tokens) if opening.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_relative_links_resolve(page):
    spans = [span for token in tokens_of(page) for span in token.children or ()]
    links = [
        urlsplit(span.attrs.get("href") or span.attrs["src"]) for span in spans if span.type in ("link_open", "image")
    ]
    for link in (link for link in links if not link.scheme):
        target = page.parent / unquote(link.path) if link.path else page
        assert target.exists(), link.geturl()
        if link.fragment and target.suffix == ".md":
            assert unquote(link.fragment) in anchors_of(target), link.geturl()


def public_objects():
    for module in (importlib.import_module(name) for name in MODULES if "._" not in name):
        for name in getattr(module, "__all__", ()):
            yield f"{module.__name__}.{name}", getattr(module, name)
    for owner in restride, restride.Tensor:
        for name, member in inspect.getmembers(owner, lambda member: not inspect.ismodule(member)):
            if not name.startswith("_"):
                yield f"{owner.__name__}.{name}", member


def test_every_public_name_has_a_docstring():
    objects = dict(public_objects())
    assert {"restride.explain", "Tensor.view"} <= objects.keys()
    assert objects.pop("restride.newaxis") is None  # which can hold no docstring
    assert [name for name, value in objects.items() if not (value.__doc__ or "").strip()] == []


def test_the_pictures_are_current():
    drawn = runpy.run_path(str(ROOT / "docs/draw_pictures.py"))["pictures"]()
    stored = {path.name: path.read_text(encoding="utf-8") for path in (ROOT / "docs/pictures").glob("*.svg")}
    assert {name: stored.get(name) for name in drawn} == drawn, "run docs/draw_pictures.py"


def test_the_frameworks_agree_on_each_task():
    page = (ROOT / "docs/frameworks.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| ([^|]+) \| `(.+?)`[^|]* \| `(.+?)`[^|]* \|[^|]+\| `(.+?)`[^|]* \|$", page, re.MULTILINE)
    assert len(rows) > 20
    a = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    names = {"np": np, "torch": torch, "restride": restride, "a": a}
    for task, *spellings in rows:
        inputs = a, torch.tensor(a), restride.tensor(a)
        expected, *results = (np.asarray(eval(code, {**names, "x": x})) for code, x in zip(spellings, inputs))
        for result in results:
            np.testing.assert_array_equal(
                result * a.itemsize if task == "Strides" else result, expected, task, strict=True
            )
