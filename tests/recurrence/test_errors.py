"""A bad program is refused at construction, with its place and its cause."""

import re
import time
import tracemalloc

import pytest

import vecmath

GOOD = {
    "index": {"c": 4, "j": 4, "i": 3},
    "inputs": ["signal[i]"],
    "weights": ["W[c,i]"],
    "let": ["drive[c] = sum(i, W[c,i]*signal[i])"],
    "update": ["hidden[c] = hidden[c] + drive[c]"],
    "readout": ["y[c] = hidden[c]"],
}


def refusal(**changes):
    with pytest.raises(ValueError, match=r"\w") as caught:
        vecmath.Recurrence(**GOOD | changes)
    return str(caught.value)


def pointed_at(message):
    """The quoted text from the caret onward."""
    lines = message.splitlines()
    (row,) = (n for n, line in enumerate(lines) if re.fullmatch(r"\s*\^+", line))
    return lines[row - 1][lines[row].index("^") :]


def test_the_unchanged_program_is_good():
    assert vecmath.Recurrence(**GOOD).exact


# The caret belongs under what follows the ». The text is added to its section.
@pytest.mark.parametrize(
    ("section", "text"),
    [
        ("let", "t[c] = 1 + »* 2"),
        ("let", "t[c] = 1 »2"),
        ("let", "t[c] = (1 + 2»"),
        ("let", "t[c] = 1 + 2»)"),
        ("let", "t[c] = »"),
        ("let", "t[c] »1"),
        ("let", "t[c] = 1 »$ 2"),
        ("let", "t[c] = 2 »** 3"),
        ("let", "t[c] = »é"),
        ("let", "t[c] = »٣"),
        ("let", "t[c] = »1e999"),
        ("let", "t[c] = drive[c»*2]"),
        ("let", "t[c] = drive[»1.5]"),
        ("let", "t[c] = drive[c + »j]"),
        ("let", "t[c] = »max(1)"),
        ("let", "t[c] = »tanh(1, 2)"),
        ("let", "t[c] = »where(1, 2)"),
        ("let", "t[c] = »W[c]"),
        ("let", "t[c] = »drive[c,c]"),
        ("let", "t[c] = »drive"),
        ("let", "t[c] = »nothing[c]"),
        ("let", "t[c] = »nothing(1)"),
        ("let", "t[c] = drive[»q]"),
        ("let", "t[c] = drive[»j]"),
        ("let", "t[c] = 1 + »j"),
        ("let", "t[c] = sum(j, 1) + drive[»j]"),
        ("let", "t[c] = sum(»c, 1)"),
        ("let", "t[c] = sum(j, maxof(»j, 1))"),
        ("let", "t[c] = sum(»W, 1)"),
        ("let", "t[c,»c] = 1"),
        ("let", "t[»q] = 1"),
        ("let", "t[»0] = 1"),
        ("let", "t[»c+1] = 1"),
        ("let", "t[c] = »t[c]"),
        ("let", "t[c] = »y[c]"),
        ("let", "»drive[c] = 1"),
        ("let", "»W[c,i] = 1"),
        ("let", "»j = 1"),
        ("let", "»pi = 3"),
        ("let", "»sum[c] = 1"),
        ("let", "»tanh[c] = 1"),
        ("update", "»hidden[c] = 1"),
        ("update", "»signal[i] = 1"),
        ("readout", "»hidden[c] = 1"),
        ("readout", "z[c] = »y[c]"),
        ("init", "hidden[c] = »signal[0]"),
        ("init", "hidden[c] = »hidden[c]"),
        ("init", "hidden[c] = »drive[c]"),
        ("init", "»drive[c] = 1"),
        ("init", "»hidden[i] = 1"),
        ("inputs", "u[»q]"),
        ("inputs", "u[c] »= 1"),
        ("weights", "»signal[i]"),
        ("weights", "V[c,»]"),
    ],
)
def test_the_section_the_equation_and_the_column(section, text):
    equation = text.replace("»", "")
    message = refusal(**{section: [*GOOD.get(section, []), equation]})
    assert section in message
    assert equation.strip() in message
    assert pointed_at(message).strip() == text.split("»")[1]


def test_a_let_reads_only_earlier_lets():
    assert pointed_at(refusal(let=["early = drive[0]", *GOOD["let"]])) == "drive[0]"


def test_a_state_has_one_init():
    assert pointed_at(refusal(init=["hidden[c] = 1", "hidden[j] = 2"])) == "hidden[j] = 2"


def test_the_caret_follows_line_breaks_and_tabs():
    message = refusal(let=["drive[c] = 1 +  # one\r\n\t2 *\tnothing\r\n + 3"])
    assert pointed_at(message.expandtabs()).strip() == "nothing"


@pytest.mark.parametrize(
    ("body", "meant"),
    [
        ("hiden[c]", "hidden"),
        ("sigmod(1)", "sigmoid"),
        ("whre(1)", "where"),
        ("signl[0]", "signal"),
    ],
)
def test_did_you_mean(body, meant):
    assert re.search(rf"(?i)did you mean \W?{meant}\b", refusal(readout=f"y[c] = {body}"))


@pytest.mark.parametrize(
    ("changes", "word"),
    [
        *(({"index": GOOD["index"] | {"n": size}}, "index") for size in (0, -1, 2.5, "3", True)),
        *(({"index": GOOD["index"] | {name: 2}}, name) for name in ("2n", "a b", "é", "pi", "exp")),
        ({"index": ["c"]}, "index"),
        ({"inputs": []}, "inputs"),
        ({"update": []}, "update"),
        ({"readout": []}, "readout"),
        ({"let": [3]}, "let"),
        ({"dtype": "float16"}, "float32"),
        ({"dtype": "nonsense"}, "float32"),
        ({"version": 99}, "version"),
    ],
)
def test_malformed_sections(changes, word):
    assert word in refusal(**changes)


def nested(opening, closing, depth):
    return {"readout": f"y = {opening * depth}1{closing * depth}"}


@pytest.mark.parametrize(
    "changes",
    [
        {"index": GOOD["index"] | {"c": 2**24}},
        {"index": GOOD["index"] | {"n": 2**14}, "weights": ["W[c,i]", "V[n,n]"]},
        nested("(", ")", 100),
        nested("abs(", ")", 100),
        nested("max(1, 2 + 3*-", ")^2", 100),
    ],
)
def test_programs_at_the_limits_are_accepted(changes):
    assert vecmath.Recurrence(**GOOD | changes).to_json().items() >= changes.items()


@pytest.mark.parametrize(
    ("changes", "limit"),
    [
        ({"index": GOOD["index"] | {"c": 2**24 + 1}}, "2\\^24|16,?777,?216"),
        ({"index": GOOD["index"] | {"c": 10**5000}}, "2\\^24|16,?777,?216"),
        ({"index": {"c": 2**14, "j": 1, "i": 2**14 + 1}}, "2\\^28|268,?435,?456"),
        ({"index": {"c": 2**24, "j": 2**24, "i": 1}, "readout": "y[c,j] = 1"}, "2\\^28|268,?435"),
        (nested("(", ")", 101), "100"),
        (nested("(", ")", 20_000), "100"),
        (nested("abs(", ")", 20_000), "100"),
        (nested("2^", "", 20_000), "100"),
    ],
)
def test_programs_past_the_limits_are_refused_cheaply(changes, limit):
    vecmath.Recurrence(**GOOD)
    tracemalloc.start()
    try:
        start = time.process_time()
        message = refusal(**changes)
        assert time.process_time() - start < 5
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()
    assert re.search(limit, message)
    assert len(message) < 1000
