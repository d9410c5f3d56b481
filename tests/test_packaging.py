"""What a user meets around the functions: imports, types, help and missing extras."""

import ast
import pydoc

import pytest

import vecmath
from tests.support import run_python
from vecmath import _stub
from vecmath.kernels import KERNELS


def test_the_stub_is_current():
    assert _stub.PATH.read_text("utf-8") == _stub.stub(), "run `make stub`"


def test_the_stub_has_every_public_name():
    nodes = list(ast.walk(ast.parse(_stub.stub())))
    names = {node.asname for node in nodes if isinstance(node, ast.alias) and node.asname}
    names |= {node.target.id for node in nodes if isinstance(node, ast.AnnAssign)}
    assert names == {"__version__", *vecmath.__all__}


def test_cells_is_a_module():
    code = "from vecmath.cells import lstm; import vecmath; print(vecmath.cells.lstm is lstm)"
    assert run_python(code) == "True"


def test_help_gives_the_definition_the_bound_and_an_example(function):
    kernel, text = KERNELS[function.__name__], pydoc.render_doc(function, renderer=pydoc.plaintext)
    assert kernel.definition.__doc__.splitlines()[0] in text
    assert f"below {kernel.max_ulp:g} ULP" in text
    assert f"vecmath.{kernel.name}(" in text.partition(">>>")[2]


@pytest.mark.parametrize("missing", ["mpmath", "scipy", "ml_dtypes"])
def test_a_missing_extra_gets_one_line(missing):
    code = f"""
        import sys
        sys.modules[{missing!r}] = None
        from vecmath_accuracy.cli import main
        sys.exit(main(["report", "erf", "--dtype", "bfloat16"]))
    """
    process = run_python(code, check=False)
    line = f"vecmath-accuracy: {missing} is missing: pip install 'vecmath-kernels[accuracy]'\n"
    assert (process.returncode, process.stderr) == (2, line)
