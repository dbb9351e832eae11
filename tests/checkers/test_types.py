"""The types, as a user's checker sees an installed copy of the package."""

import ast
import doctest
import importlib
import inspect
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import typing
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import restride
from restride.support.left_out import TENSOR_MEMBERS

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
MODULES = ["restride", *(f"restride.{name}" for name in runpy.run_path(str(ROOT / "docs/write_api.py"))["MODULES"])]

OPEN_TYPES = {
    "an array's shape and dtype": r"tuple\[Any, \.\.\.\]|(dtype|NDArray|generic)\[Any\]",
    "an element": r"int \| Any",
    "Python's slice": r"slice\[Any, Any, Any\]",
    "any function, which a decorator gives back": r"Function <: def \(\*Any, \*\*Any\)",
}
OPEN_NAMES = {
    "what a file holds": r"restride\.(load|Placeholder\..*)",
    "a number or lists, as deep as the tensor has axes": r"restride\.Tensor\.tolist",
    "NumPy's own signatures": r"restride\.(ascontiguousarray|asfortranarray|copyto)",
    "what only restride, NumPy and pickle call": r".*(Storage\.__init|__(array|reduce|[gs]etstate|deepcopy)\w*)__",
}
ON_LIBRARIES = "label_photo.py", "nearest_sentences.py"  # which this environment lacks
ON_DASK = "page_dask.py", "reorient_volume.py"  # where the types of Dask and Zarr refuse their own correct use


def public_names():
    """Each name of the reference, and the members of its classes."""
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            path, value = f"{module.__name__}.{name}", getattr(module, name)
            if inspect.isclass(value):
                yield from (f"{path}.{member}" for member in members_of(value) if member not in TENSOR_MEMBERS)
            elif not inspect.ismodule(value):
                yield path


def members_of(cls):
    """Its own, and those of the private classes that it derives from directly."""
    members = set()
    for base in (
        cls,
        *(base for base in cls.__bases__ if base.__module__.startswith("restride.") and base.__module__ not in MODULES),
    ):
        members |= {name for name in {*vars(base), *inspect.get_annotations(base)} if name[0] != "_"}
        members |= {name for name, value in vars(base).items() if name[:2] == "__" and is_ours(value)}
    return sorted(members)


def is_ours(member):
    return (
        inspect.isfunction(member := inspect.unwrap(member)) and "restride" in Path(member.__code__.co_filename).parts
    )


def revealing(name):
    """A line that shows the type of a name. A member is asked of an instance, in a function since some never return."""
    owner, _, member = name.rpartition(".")
    if owner in MODULES or member in ("__init__", "__new__"):
        return f"reveal_type({name})"
    is_generic = issubclass(cls := eval(owner), typing.Generic)
    arguments = "[restride.Tensor]" if is_generic and cls.__parameters__ else ""
    return f"def {name.replace('.', '_')}(it: {owner}{arguments}) -> None: reveal_type(it.{member})"


def code_of(page):
    """The page's code on its own lines, without the examples that show an error."""
    lines = [""] * len((text := page.read_text("utf-8")).splitlines())
    for block in (token for token in MarkdownIt().parse(text) if token.type == "fence"):
        pieces = [(0, block.content)] if block.info == "python" else []
        if block.info == "pycon":
            examples = doctest.DocTestParser().get_examples(block.content)
            pieces = [(example.lineno, example.source) for example in examples if not example.exc_msg]
        for start, source in pieces:
            for number, line in enumerate(source.splitlines(), block.map[0] + 1 + start):
                lines[number] = line
    return "\n".join(lines)


def pyright(run):
    """It has the examples and the manual too. mypy would first read all of PyTorch, JAX and Dask for those."""
    Path("pyrightconfig.json").write_text(json.dumps({"reportUnusedExpression": False, "strict": ["correct_use.py"]}))
    for said in json.loads(run("pyright", "--pythonpath", sys.executable, "--outputjson"))["generalDiagnostics"]:
        is_note = said["severity"] == "information"
        message = said["message"].partition('" is ')[2] if is_note else said["message"]
        yield Path(said["file"]).name, said["range"]["start"]["line"] + 1, is_note, message


def mypy(run):
    Path("mypy.ini").write_text(
        "[mypy]\n[mypy-numba.*,distributed.*,pandas.*,matplotlib.*]\nfollow_imports=skip"
    )  # slow
    output = run("mypy", "--strict", "--output=json", "correct_use.py", "mistakes.py", "surface.py")
    for said in map(json.loads, output.splitlines()):
        yield said["file"], said["line"], said["severity"] == "note", said["message"]


def concerns_us(file, line):
    return file not in (*ON_DASK, *ON_LIBRARIES) or re.search(
        r"\b(restride|rs)\b", Path(file).read_text("utf-8").splitlines()[line - 1]
    )


@pytest.fixture(scope="module")
def mistakes():
    return ast.parse((HERE / "mistakes.py").read_text("utf-8")).body[-2].body


@pytest.mark.parametrize("checker", [pyright, mypy])
def test_a_checker_reports_each_mistake_and_nothing_else_and_knows_each_name(checker, mistakes, tmp_path, monkeypatch):
    """One test, since one run of the checker serves all three."""
    shutil.copytree(Path(restride.__file__).parent, tmp_path / "site/restride", ignore=lambda *_: ["__pycache__"])
    monkeypatch.chdir(shutil.copytree(ROOT / "examples", tmp_path / "project"))
    for script in "correct_use.py", "mistakes.py":
        shutil.copy(HERE / script, script)
    for page in ROOT / "README.md", *(ROOT / "docs").glob("*.md"):
        Path(f"page_{page.stem}.py").write_text(code_of(page), "utf-8")
    names = list(public_names())
    Path("surface.py").write_text("\n".join([f"import {', '.join(MODULES)}", *map(revealing, names)]))

    def run(*command):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"}
        done = subprocess.run([sys.executable, "-m", *command], capture_output=True, text=True, env=environment)
        assert done.returncode == 1, done.stdout + done.stderr
        return done.stdout

    said = list(checker(run))
    errors = {(file, line): message for file, line, is_note, message in said if not is_note}
    planted = {("mistakes.py", statement.lineno): ast.unparse(statement) for statement in mistakes}
    assert [code for place, code in planted.items() if place not in errors] == []
    assert {place: message for place, message in errors.items() if place not in planted and concerns_us(*place)} == {}

    revealed = {names[line - 2]: message for file, line, _, message in said if file == "surface.py"}
    assert len(revealed) == len(names) > 800
    open_types, open_names = ("|".join(table.values()) for table in (OPEN_TYPES, OPEN_NAMES))
    vague = {name for name, text in revealed.items() if re.search(r"\b(Any|Unknown)\b", re.sub(open_types, "", text))}
    assert {name: revealed[name] for name in vague if not re.fullmatch(open_names, name)} == {}


def matrix():
    return restride.tensor([[1.0, 2.0], [3.0, 5.0]])


def test_each_mistake_is_one(mistakes):
    names = runpy.run_path(str(HERE / "mistakes.py"))
    for statement in map(ast.unparse, mistakes):
        with pytest.raises((AttributeError, LookupError, RuntimeError, TypeError, ValueError)):  # noqa: PT012
            exec(statement, names | {"x": matrix()})
            pytest.fail(f"{statement} ran")


def test_the_correct_use_runs_and_has_the_classes_that_it_asserts(tmp_path, monkeypatch):
    def assert_type(value, expected):
        cls = typing.get_origin(expected) or expected
        assert type(value) is (typing.get_origin(cls.__value__) if hasattr(cls, "__value__") else cls)

    monkeypatch.chdir(tmp_path)
    exec(compile((script := HERE / "correct_use.py").read_text("utf-8"), script, "exec"), names := {})
    names["assert_type"] = assert_type
    uses = [value for value in names.values() if inspect.isfunction(value) and value.__globals__ is names]
    assert len(uses) > 10
    for use in uses:
        use(matrix())
