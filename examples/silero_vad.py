"""Stream audio through Silero's trained voice detector, with its LSTM and output layer in vecmath.

    pip install --no-deps silero-vad
    pip install onnx onnxruntime
    python examples/silero_vad.py [speech.wav]

The convolutions that turn each 32 ms of sound into features have no state, and stay in ONNX
Runtime. Every probability is checked against the whole model in that runtime.
"""

import argparse
import wave
from importlib.metadata import distribution

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray

import vecmath

MODEL_FILE = "silero_vad/data/silero_vad_16k_sequence.onnx"
RATE, FRAME, CONTEXT, HIDDEN = 16_000, 512, 64, 128
TOLERANCE = 1e-5

# ONNX orders the gates input, output, forget, cell.
DETECTOR = vecmath.Recurrence(
    index={"g": 4, "k": HIDDEN, "j": HIDDEN, "two": 2},
    inputs=["x[j]"],
    weights=["W[g,k,j]", "R[g,k,j]", "B[two,g,k]", "v[k]", "offset"],
    let=[
        "a[g,k] = sum(j, W[g,k,j]*x[j]) + B[0,g,k] + B[1,g,k] + sum(j, R[g,k,j]*h[j])",
        "n[k] = sigmoid(a[2,k])*c[k] + sigmoid(a[0,k])*tanh(a[3,k])",
    ],
    update=["h[k] = sigmoid(a[1,k])*tanh(n[k])", "c[k] = n[k]"],
    readout="speech = sigmoid(sum(k, v[k]*relu(h[k])) + offset)",
)


def read_wav(path: str) -> NDArray[np.floating]:
    with wave.open(path) as file:
        if (file.getnchannels(), file.getsampwidth(), file.getframerate()) != (1, 2, RATE):
            raise SystemExit(f"{path} must be mono, 16-bit and {RATE} Hz")
        return np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768


def synthetic_voice() -> NDArray[np.floating]:
    """Two seconds of gliding vowels, between silences."""
    t = np.arange(2 * RATE) / RATE
    pitch = 130 + 30 * np.sin(5 * t) - 10 * t
    harmonics = np.arange(1, 30)[:, None]
    formants = (550 + 250 * np.sin(19 * t), 1500 + 500 * np.cos(13 * t), 2600)
    gains = sum(1 / (1 + ((harmonics * pitch - formant) / 80) ** 2) for formant in formants)
    phase = 2 * np.pi * np.cumsum(pitch) / RATE
    voice = (gains / harmonics * np.sin(harmonics * phase)).sum(axis=0) * np.sin(11 * t) ** 2
    return np.pad(voice / 2, RATE // 2)


def frames_of(audio: NDArray[np.floating]) -> NDArray[np.float32]:
    """Each frame, after the end of the one before."""
    padded = np.pad(audio, (CONTEXT, FRAME - len(audio) % FRAME)).astype(np.float32)
    return np.lib.stride_tricks.sliding_window_view(padded, CONTEXT + FRAME)[::FRAME]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("wav", nargs="?", help="mono, 16-bit, 16 kHz (default: a synthetic voice)")
    path = parser.parse_args().wav
    frames = frames_of(read_wav(path) if path else synthetic_voice())

    network = onnx.load(str(distribution("silero-vad").locate_file(MODEL_FILE)))
    stored = {w.name: onnx.numpy_helper.to_array(w) for w in network.graph.initializer}
    (lstm,) = (node for node in network.graph.node if node.op_type == "LSTM")
    W, R, B = (stored[name] for name in lstm.input[1:4])
    model = DETECTOR.bind(
        W=W.reshape(4, HIDDEN, HIDDEN),
        R=R.reshape(4, HIDDEN, HIDDEN),
        B=B.reshape(2, 4, HIDDEN),
        v=stored["output.weight"].ravel(),
        offset=stored["output.bias"][0],
    )

    # The runtime gives the LSTM's input too, once that is named as an output.
    network.graph.output.add(name=lstm.input[0])
    session = onnxruntime.InferenceSession(network.SerializeToString())
    h = c = np.zeros((1, 1, HIDDEN), np.float32)
    state, worst = None, 0.0
    for n, frame in enumerate(frames):
        (expected,), h, c, features = session.run(None, {"input": frame[None], "h": h, "c": c})
        speech, state = model.step({"x": features.ravel()}, state)
        worst = np.maximum(worst, abs(speech - expected))
        if n % 4 == 0:
            print(f"{n * FRAME / RATE:6.2f} s  {speech:.3f}  {'#' * round(40 * float(speech))}")
    print(f"Largest difference from ONNX Runtime over {len(frames)} frames: {worst:.1e}")
    if not worst <= TOLERANCE:
        raise SystemExit(f"That is more than {TOLERANCE}")


if __name__ == "__main__":
    main()
