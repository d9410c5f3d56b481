"""Damaged programs give a cell or our own ValueError, and nothing else."""

import json
import random
import re
from collections import Counter

import pytest

import vecmath
from tests.recurrence.random_programs import random_program
from tests.recurrence.support import PROGRAMS

PIECES = [
    *"+-*/^()[],=#. \n\t\0é²٣\ud800",
    *"a b s0 x0 w0 t0 y0 pi sum maxof where exp gelu 0 1 1e 1e400 1e-400 1e39 _ __import__".split(),
    "9" * 5000,
    "0." + "1" * 5000,
    "1e-99999999999",
    "1e99999999999",
    "-" * 2000,
    "(" * 2000,
]
VALUES = [None, True, 0, -1, 1.5, 10**30, "", "x", [], [[]], [None], [1], {}, {"x": {}}, {1: 2}]


def outcome(make):
    try:
        cell = make()
    except ValueError as error:
        # A ValueError that `int` or `float` raised would not say where the fault is.
        places = r"\b(index|inputs|weights|init|let|update|readout|key|json|dtype|version|op)\b"
        assert re.search(places, str(error))
        return "refused"
    assert vecmath.Recurrence.from_json(cell.to_json()).exact == cell.exact
    return "accepted"


def test_damaged_equations():
    rng, outcomes = random.Random(0), Counter()
    for seed in range(1500):
        program = random_program(2 * seed, exact=seed % 2 == 0)
        texts = rng.choice([v for v in program.values() if isinstance(v, list) and v])
        n = rng.randrange(len(texts))
        tokens = re.findall(r"\w+|.", texts[n])
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(tokens) + 1)
            tokens[at : at + rng.randint(0, 2)] = rng.choices(PIECES, k=rng.randint(0, 2))
        texts[n] = "".join(tokens)
        outcomes[outcome(lambda program=program: vecmath.Recurrence(**program))] += 1
    assert min(outcomes["accepted"], outcomes["refused"]) > 50


@pytest.mark.parametrize(
    "key", "index inputs weights init let update readout dtype version op in out state".split()
)
def test_any_value_under_any_key(key):
    nodes = [PROGRAMS["network"] | {key: value} for value in VALUES]
    outcomes = {outcome(lambda node=node: vecmath.Recurrence.from_json(node)) for node in nodes}
    assert "refused" in outcomes or key in ("in", "out", "state")


def test_damaged_files(tmp_path):
    rng, path, outcomes = random.Random(0), tmp_path / "cell.json", Counter()
    for _ in range(1000):
        content = bytearray(json.dumps(PROGRAMS["network"], indent=1).encode())
        at = rng.randrange(len(content))
        piece = rng.choice([rng.randbytes(1), b"", b'"', b"{", b"]", b"null", b"9" * 5000])
        content[at : at + rng.randint(0, 3)] = piece
        path.write_bytes(content)
        outcomes[outcome(lambda: vecmath.Recurrence.from_json(path))] += 1
    assert min(outcomes["accepted"], outcomes["refused"]) > 20
