"""The package's modules import each other in no circle."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pcalab


def imports_of(path):
    """The modules of the package that the file at `path` imports."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level == 1:
            yield from [node.module] if node.module else [alias.name for alias in node.names]


def test_the_modules_can_be_put_in_order():
    paths = Path(pcalab.__file__).parent.glob("*.py*")
    graph = {path.stem: set(imports_of(path)) for path in paths if path.suffix != ".pyc"}
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("_types") < order.index("_core") < order.index("_estimator")
