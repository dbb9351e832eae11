import inspect
import runpy
from pathlib import Path

import restride

DOCS = Path(__file__).parents[2] / "docs"


def test_the_reference_is_current():
    expected = runpy.run_path(str(DOCS / "write_api.py"))["page"]()
    assert (DOCS / "api.md").read_text(encoding="utf-8") == expected, "run python docs/write_api.py"


def test_all_lists_every_name_that_the_package_offers():
    offered = {name for name, value in vars(restride).items() if name[0] != "_" and not inspect.ismodule(value)}
    assert offered <= set(restride.__all__)
