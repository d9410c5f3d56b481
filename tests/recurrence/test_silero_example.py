import importlib.util

import pytest

from tests.support import run_python


@pytest.mark.skipif(
    not all(map(importlib.util.find_spec, ["silero_vad", "onnx", "onnxruntime"])),
    reason="needs silero-vad, onnx and onnxruntime",
)
def test_the_trained_detector_matches_its_own_runtime():
    printed = run_python("import runpy; runpy.run_path('examples/silero_vad.py', None, '__main__')")
    *frames, verdict = printed.splitlines()
    speech = [float(line.split()[2]) for line in frames]
    assert min(speech) < 0.1 < 0.9 < max(speech)
    assert float(verdict.split()[-1]) <= 1e-5
