import json

import numpy as np
import pytest

import vecmath
from tests.recurrence.support import PROGRAMS, assert_same_results, normal, shared_model

NODE = {
    "op": "recurrence",
    "in": ["tokens"],
    "out": "mixed",
    "state": "slot",
    "_note": "A comment, with an é",
    "index": {"c": 2},
    "inputs": ["x[c]"],
    "weights": {"w[c]": "blk.{i}.w"},
    "init": None,
    "update": ["h[c] = w[c]*h[c] + x[c]"],
    "readout": "y[c] = h[c]",
}
TEXT = json.dumps(NODE, indent=2, ensure_ascii=False)


def read(tmp_path, content):
    path = tmp_path / "cell.json"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return vecmath.Recurrence.from_json(path)


def test_round_trip(name, tmp_path):
    model, program = shared_model(name), PROGRAMS[name]
    written = model.cell.to_json(tmp_path / "cell.json")
    assert json.loads((tmp_path / "cell.json").read_text()) == written == model.cell.to_json()
    cell = vecmath.Recurrence.from_json(str(tmp_path / "cell.json"))
    assert cell.to_json() == written
    inputs = normal(program, "inputs", (5,))
    assert_same_results(cell.bind(**normal(program, "weights")).run(inputs), model.run(inputs))


def test_an_ember_node_keeps_its_wiring():
    written = vecmath.Recurrence.from_json(NODE).to_json()
    for key in ("op", "in", "out", "state", "weights", "readout"):
        assert written[key] == NODE[key]


def test_the_written_dict_is_the_callers_own():
    cell = vecmath.Recurrence.from_json(NODE)
    cell.to_json()["update"].clear()
    assert cell.to_json()["update"] == NODE["update"] != []


@pytest.mark.parametrize(
    ("key", "working"),
    [({}, "f4"), ({"dtype": None}, "f4"), ({"dtype": "auto"}, "f8"), ({"dtype": "float64"}, "f8")],
)
def test_the_working_type_survives(key, working):
    cell = vecmath.Recurrence.from_json(NODE | key)
    for candidate in (cell, vecmath.Recurrence.from_json(cell.to_json())):
        assert candidate.bind(w=np.ones(2)).dtype == working


def test_an_open_type_is_written_as_auto():
    assert vecmath.Recurrence(**PROGRAMS["filter"]).to_json()["dtype"] == "auto"


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("  ", "\t"),
    ],
    ids=["BOM", "UTF-16", "CRLF", "tabs"],
)
def test_however_the_file_was_saved(content, tmp_path):
    assert read(tmp_path, content).to_json() == vecmath.Recurrence.from_json(NODE).to_json()


@pytest.mark.parametrize(
    ("content", "pattern"),
    [
        (TEXT.replace('"init"', '"update"'), "(?i)(duplicate|twice).*update|update.*twice"),
        (TEXT.replace('"c": 2', '"c": 2, "c": 3'), "(?i)duplicate|twice"),
        (TEXT.replace('"init"', '"lets"'), r"(?i)lets.*did you mean \W?let\b"),
        (json.dumps(NODE | {"readout": None}), "readout"),
        (json.dumps({k: v for k, v in NODE.items() if k != "index"}), "index"),
        (json.dumps(NODE | {"op": "matmul"}), "matmul"),
        (TEXT.replace('"c": 2', '"c": NaN'), "index"),
        (TEXT[:-5], "line 1[0-9]|line 2[0-9]"),
        ("", "cell.json"),
        ("[]", "object"),
        (b"\x80\x81", "cell.json"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=range(12),
)
def test_bad_files(content, pattern, tmp_path):
    with pytest.raises(ValueError, match=pattern):
        read(tmp_path, content)


def test_a_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError):
        vecmath.Recurrence.from_json(tmp_path / "absent.json")
