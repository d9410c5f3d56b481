"""A statement runs inside the next one's sum or copy, but only where that changes no bits."""

import pytest

import vecmath
from tests.recurrence.support import assert_matches_interpreter, assert_same_however_it_runs, normal
from vecmath.recurrence import schedule

DECAY = "S[c,j] = S[c,j]/2 + x[c]*u[j]"
# The lets, the update and the readouts; then how many statements run inside another.
CASES = {
    "sum along rows": ([], DECAY, ["y[c] = sum(j, S[c,j]*u[j+1])"], 1),
    "sum down columns": ([], DECAY, ["y[j] = u[j] - sum(c, S[c,j]*S[c,j])"], 1),
    "transposed copy": ([], DECAY, ["y[j,c] = S[c,j]"], 1),
    "scalar": ([], "n = n/2 + x[0]", ["y = n"], 1),
    "let read later": (["L[c] = h[c] + x[c]", "t = sum(c, L[c])"], "h[c] = L[c]/t", ["y = t"], 1),
    "chain": (
        ["L[c] = h + x[c]", "M[c] = L[c]", "t = sum(c, M[c]*L[c+1])"],
        "h = t/2",
        ["y = -h"],
        1,
    ),
    "two sums": ([], DECAY, ["y[c] = sum(j, S[c,j]*u[j]) + sum(j, S[c,j])"], 0),
    "more arithmetic": ([], DECAY, ["y[c,j] = S[c,j]*2"], 0),
    "repeated visits": ([], "h[j] = h[j]/2 + u[j]", ["y[c] = sum(j, h[j]*x[c])"], 0),
    "not read": ([], DECAY, ["y[c,j] = x[c]"], 0),
    "has a sum": ([], "h[c] = h[c]/2 + sum(j, h[c]*u[j])", ["y[c] = h[c]"], 0),
    "offset in the sum": ([], DECAY, ["y[c] = sum(j, S[c,j]*S[c,j+1])"], 0),
    "diagonal in the sum": ([], DECAY, ["y[c] = sum(j, S[c,j]*S[c,c])"], 0),
    "offset in the update": ([], "S[c,j] = S[c+1,j] + u[j]", ["y[j] = sum(c, S[c,j])"], 0),
    "reads the target": (["L[c] = h[c-1] + x[c]"], "h[c] = L[c]", ["y = h[40]"], 0),
}


@pytest.mark.parametrize("name", CASES)
def test_merging(name, monkeypatch):
    lets, update, readouts, expected = CASES[name]
    program = {
        "index": {"c": 150, "j": 17},
        "inputs": ["x[c]", "u[j]"],
        "let": lets,
        "update": [update],
        "readout": readouts,
    }
    merges, stash = [], schedule.stash
    monkeypatch.setattr(schedule, "stash", lambda *args: merges.append(args) or stash(*args))
    model = vecmath.Recurrence(**program, dtype="float32").bind()
    assert_matches_interpreter(model, program, {}, normal(program, "inputs", (3,)))
    assert len(merges) == expected
    if merges:
        assert_same_however_it_runs(model, program, normal(program, "inputs", (4, 17)))
