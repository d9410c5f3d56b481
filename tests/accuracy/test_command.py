import json
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from vecmath_accuracy import audit
from vecmath_accuracy.cli import main
from vecmath_accuracy.files import write_whole
from vecmath_accuracy.report import write_html_report

QUICK = ["--dtype", "float16"]


def test_a_report_says_how_it_was_made(capsys):
    assert main(["report", "tanh", *QUICK, "--dtype", "float32", "--range", "-1e-3", "inf"]) == 0
    half, single = capsys.readouterr().out.split("tanh float32")
    assert "exhaustive" in half
    assert "sampled" in single
    assert "in [-0.001, inf]" in single
    assert "special values, range, symmetry, monotonicity" in single


def test_a_tighter_bound_fails(capsys):
    assert main(["report", "exp", *QUICK, "--max-ulp", "0.25"]) == 1
    assert "is not below 0.25" in capsys.readouterr().out


def test_the_users_module_beside_ours(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("my_activations.py").write_text(
        "import numpy as np\n"
        "def naive(x): return (np.exp(2 * x) - 1) / (np.exp(2 * x) + 1)\n"
        "def broken(x): raise KeyError('no such type')\n"
    )
    rivals = ["--impl", "my_activations:naive", "--impl", "my_activations:broken"]
    assert main(["report", "tanh", *QUICK, *rivals, "--json", "out.json"]) == 1
    report = json.loads(Path("out.json").read_text(), parse_constant=pytest.fail)
    ours, naive = report["results"]
    assert (report["format"], ours["implementation"], ours["passed"]) == (1, "vecmath", True)
    assert (naive["max_ulp"], naive["worst"]["got"], naive["worst"]["want"]) == ("inf", "nan", 1)
    assert not naive["properties"]["special values"]["holds"]
    assert "no such type" in report["errors"][0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("report tahn", "tanh"),
        ("verify tahn", "tanh"),
        ("certify tahn", "tanh"),
        ("report --impl numpy:tanh", "exactly one FUNCTION"),
        ("report tanh --impl numpy", "MODULE:NAME"),
        ("report tanh --impl numpy:tahn", "tahn"),
        ("report tanh --impl no_such_module:tanh", "cannot load"),
        ("report tanh --impl numpy:pi", "not a function"),
        ("report tanh --range 2 1", "LO <= HI"),
        ("report tanh --range nan 1", "LO <= HI"),
        ("report tanh --dtype float16 --range 1e-20 2e-20", "no float16 value"),
        ("report tanh --max-ulp nan", "above zero"),
        ("report tanh --dtype float64 --exhaustive", "at most 32 bits"),
        ("report tanh --json no/such/folder/out.json", "not a folder"),
    ],
)
def test_a_wrong_call(arguments, message, capsys):
    assert main(arguments.split()) == 2
    printed = capsys.readouterr()
    assert message in printed.err
    assert not printed.out


def test_a_wrong_type_lists_the_right_ones(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["report", "--dtype", "int8"])
    assert "float32" in capsys.readouterr().err


def test_the_page_is_self_contained_and_names_stay_text(tmp_path):
    name = r"_<script>alert(1)</script> $\oops$ {{7*7}}"
    result = replace(audit("exp", samples=2000), function=name, implementation=name)
    write_html_report(tmp_path / "report.html", [result], [name])
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)&lt;/script&gt; $\\oops$ {{7*7}}" in page
    assert page.count("src=") == page.count('src="data:image/svg+xml') == 1


def test_an_interrupted_write_keeps_the_old_file(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (path := tmp_path / "report.json").write_text("old")
    monkeypatch.setattr(Path, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_whole(path, "new")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [(path.name, "old")]


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_stops_a_sweep(tmp_path):
    (tmp_path / "chatty.py").write_text(
        "import numpy\ndef tanh(x):\n    print('call', flush=True)\n    return numpy.tanh(x)\n"
    )
    code = (
        "import signal, sys; from vecmath_accuracy import auditing, cli;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        # Straight to the rival's sweep, without waiting for ours.
        "audit = auditing.audit;"
        "auditing.audit = lambda name, _, **options: audit(name, 'chatty:tanh', **options);"
        "sys.exit(cli.main('report tanh --dtype float32 --exhaustive --json out.json'.split()))"
    )
    with subprocess.Popen(
        [sys.executable, "-Bc", code], cwd=tmp_path, stdout=subprocess.PIPE
    ) as run:
        for _ in range(50):
            assert run.stdout.readline()
        run.send_signal(signal.SIGINT)
        later_calls = len(run.stdout.readlines())
    assert run.returncode == 130
    assert later_calls < 2**15 // 4
    assert [path.name for path in tmp_path.iterdir()] == ["chatty.py"]
