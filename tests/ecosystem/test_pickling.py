"""Whatever JSON is accepted can also be sent to another process."""

import json
import pickle

import pytest

import vecmath
from tests.recurrence.support import PROGRAMS


def with_comment(text, tmp_path):
    path = tmp_path / "cell.json"
    path.write_text(json.dumps(PROGRAMS["filter"] | {"_note": "?"}).replace('"?"', text))
    return path


def test_the_deepest_comment_pickles(tmp_path):
    cell = vecmath.Recurrence.from_json(with_comment("[" * 99 + "]" * 99, tmp_path))
    assert pickle.loads(pickle.dumps(cell)).to_json() == cell.to_json()


@pytest.mark.parametrize("depth", [100, 600])
def test_a_deeper_one_is_refused(depth, tmp_path):
    path = with_comment("[" * depth + "]" * depth, tmp_path)
    for source in (path, json.loads(path.read_text())):
        with pytest.raises(ValueError, match="nested too deeply"):
            vecmath.Recurrence.from_json(source)


def test_an_integer_too_long_for_python_names_the_file(tmp_path):
    with pytest.raises(ValueError, match=r"cell\.json is not valid JSON"):
        vecmath.Recurrence.from_json(with_comment("9" * 5000, tmp_path))
