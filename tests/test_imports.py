"""Imports point one way, as the table in docs/architecture.md says."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import pytest

from tests.support import run_python

ROOT = Path(__file__).parent.parent
ROWS = re.findall(
    r"^\| `vecmath/(\w+)/` \|.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text("utf-8"), re.M
)
MAY_IMPORT = {folder: re.findall(r"`(\w+)`", cell) for folder, cell in ROWS}


def imports(folder):
    """Each file under the folder with each dotted name that it imports, in functions too."""
    for path in (ROOT / folder).rglob("*.py"):
        file = path.relative_to(ROOT)
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((file.as_posix(), alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                relative = "." * node.level + (node.module or "")
                module = resolve_name(relative, ".".join(file.parent.parts))
                yield from ((file.as_posix(), f"{module}.{alias.name}") for alias in node.names)


def importers(folder, pattern):
    return {file for file, name in imports(folder) if re.match(rf"({pattern})\b", name)}


def test_the_table_has_every_folder_and_points_upwards():
    assert set(MAY_IMPORT) == {path.parent.name for path in ROOT.glob("vecmath/*/__init__.py")}
    folders = list(MAY_IMPORT)
    for row, folder in enumerate(folders):
        assert set(MAY_IMPORT[folder]) <= set(folders[:row])


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_what_the_table_allows(folder):
    allowed = "|".join([folder, *MAY_IMPORT[folder]])
    assert not importers(f"vecmath/{folder}", rf"vecmath(?!\.({allowed})\b)")


def test_nothing_imports_what_measures_it():
    assert not importers("vecmath", "vecmath_accuracy|accuracy|asv_benchmarks|tests")
    assert not importers("accuracy", "asv_benchmarks|tests")


def test_no_kernel_imports_the_compiler():
    assert not importers("vecmath/kernels", "numba|llvmlite")
    code = "import sys, vecmath.kernels; print({'numba', 'llvmlite'} & set(sys.modules))"
    assert run_python(code) == "set()"


def test_numbas_internals_stay_where_the_docs_say():
    internal = importers("vecmath", r"numba\.(core|np|cpython)")
    assert internal == {"vecmath/simd/jit.py", "vecmath/runtime/njit.py"}
