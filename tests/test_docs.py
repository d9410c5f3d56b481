"""Every Python block of the README and the manual runs. A page's blocks share their names."""

import importlib.util
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```python\n(.*?)^```$", re.DOTALL | re.MULTILINE)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if "```python" in page.read_text("utf-8")
]
ABSENT = [name for name in ("torch", "jax") if importlib.util.find_spec(name) is None]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names, left_out = page.read_text("utf-8"), {"__name__": "__main__"}, []
    blocks = list(BLOCK.finditer(text))
    assert len(blocks) == text.count("```python")
    for block in blocks:
        if needs := [name for name in ABSENT if re.search(rf"\b{name}\b", block[1])]:
            left_out += needs
            continue
        # The blank lines make a traceback point at the page's own line.
        source = "\n" * text.count("\n", 0, block.start(1)) + block[1]
        exec(compile(source, str(page), "exec"), names)
    if left_out:
        pytest.skip(f"all blocks ran but those that need {', '.join(sorted(set(left_out)))}")
