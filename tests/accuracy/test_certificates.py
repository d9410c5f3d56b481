import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import vecmath
from vecmath.kernels import KERNELS
from vecmath_accuracy import certificate, manual
from vecmath_accuracy.certify import certify
from vecmath_accuracy.cli import main
from vecmath_accuracy.contract import can_sweep, formats_of
from vecmath_accuracy.digest import partial_digest
from vecmath_accuracy.formats import FLOAT16, FLOAT64, FORMATS


@pytest.mark.parametrize("name", KERNELS)
def test_the_shipped_certificate_describes_the_kernel(name):
    kernel = KERNELS[name]
    for fmt in formats_of(kernel):
        problem = certificate.staleness(kernel, fmt)
        assert not problem, f"{fmt.name}: {problem}; run `vecmath-accuracy certify --changed`"
        entry = certificate.read(name)[fmt.name]
        assert entry["max_ulp"] < kernel.max_ulp
        if can_sweep(kernel.arity, fmt):
            assert (entry["method"], entry["inputs"]) == ("exhaustive", 2**fmt.width)
        else:
            assert entry["method"] == "searched"
            assert fmt.width < 64 or entry["checked_by_mpmath"] >= 10**6


def test_the_table_in_the_docs_is_current():
    page = (Path(__file__).parents[2] / "docs" / "accuracy.md").read_text("utf-8")
    assert page == manual.with_current_table(page), "run `python -m vecmath_accuracy.manual table`"


@pytest.mark.parametrize("fmt", FORMATS.values(), ids=FORMATS)
def test_the_digest_sees_bits_and_positions_only(fmt):
    def digest(values, first=0):
        return partial_digest(fmt.cast(values), first, fmt)

    values = fmt.cast([0.0, 1.5, np.nan, -2, np.inf, 7])
    whole = digest(values)
    assert (digest(values[:2]) + digest(values[2:], 2)) % 2**64 == whole
    values.view(fmt.unsigned)[2] ^= fmt.sign_bit | 1
    assert digest(values) == whole
    assert digest([-0.0, 1.5, np.nan, -2, np.inf, 7]) != whole
    assert digest([0.0, 1.5, np.nan, -2, np.nan, 7]) != whole
    assert digest([0.0, 7, np.nan, -2, np.inf, 1.5]) != whole


@pytest.fixture(scope="module")
def certified(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    assert main(["certify", "exp", "--dtype", "float16", "--folder", str(folder)]) == 0
    assert not certify(KERNELS["exp"], FLOAT64, folder, None, points=1000)[1]
    return (folder / "exp.json").read_text()


@pytest.fixture
def folder(certified, tmp_path):
    (tmp_path / "exp.json").write_text(certified)
    return tmp_path


def verify(folder, dtype="float16"):
    return main(["verify", "exp", "--dtype", dtype, "--folder", str(folder)])


def test_certify_then_verify(folder, capsys):
    assert verify(folder) == verify(folder, "float64") == 0
    assert verify(folder, "float32") == 1
    assert "no certificate" in capsys.readouterr().out
    assert main(["certify", "exp", "--dtype=float16", "--changed", f"--folder={folder}"]) == 0
    assert not capsys.readouterr().out
    (row,) = manual.table(folder).splitlines()[2:]
    cells = dict(zip(FORMATS, row.split("|")[2:], strict=False))
    assert cells["float16"].strip() == "0.5 proved"
    assert cells["float64"].strip().endswith(" searched")


def test_verify_notices_one_changed_output(folder, monkeypatch, capsys):
    exp = vecmath.exp
    monkeypatch.setattr(vecmath, "exp", lambda x: np.where(x == 1.5, exp(x) * 1.001, exp(x)))
    assert verify(folder) == verify(folder, "float64") == 1
    assert "outputs differ" in capsys.readouterr().out


def test_a_changed_kernel_or_promise_makes_it_stale(folder):
    def exp(x):
        return KERNELS["exp"](x) * 2

    changed = replace(KERNELS["exp"], definition=exp)
    assert "fingerprint" in certificate.staleness(changed, FLOAT16, folder)
    assert "contract" in certificate.staleness(replace(KERNELS["exp"], odd=True), FLOAT16, folder)


def test_a_failing_kernel_gets_no_certificate(tmp_path):
    _, failures = certify(replace(KERNELS["exp"], max_ulp=0.4), FLOAT64, tmp_path, None, 1000)
    assert failures
    assert not list(tmp_path.iterdir())


def test_reading_a_certificate(folder, certified, capsys):
    path = folder / "exp.json"
    path.write_bytes(certified.replace("\n", "\r\n").encode("utf-8-sig"))
    assert verify(folder) == 0
    for damaged in (certified[:100], "[]", json.dumps(json.loads(certified) | {"format": 99})):
        path.write_text(damaged)
        assert verify(folder) == 2
        assert "exp.json cannot be read" in capsys.readouterr().err
