"""Real activations of distilgpt2, at its real shapes. Preparing a case downloads the model."""

import math
from collections.abc import Iterator
from functools import cache, partial
from importlib.util import find_spec
from pydoc_data.topics import topics

import numpy as np

from ..case import Case, Contest
from ..data import Array, aligned_copy, aligned_empty
from ..elementwise import against_peers
from ..expressions import ready_made
from ..fused import contest
from ..peers.job import Job
from ..peers.numpy_forms import NUMPY_FORMS
from ..peers.numpy_rows import layer_norm, softmax

MODEL = "distilbert/distilgpt2"
NEEDS = ("huggingface_hub", "safetensors", "tokenizers")
LAYERS, HEADS, WIDTH, VOCABULARY = 6, 12, 768, 50_257
TOKENS = 256
RECORDED_LAYER = 3
SHAPES = {
    "gelu_tanh": (TOKENS, 4 * WIDTH),
    "softmax": (HEADS, TOKENS, TOKENS),
    "layer_norm": (TOKENS, WIDTH),
    "log_softmax": (TOKENS, VOCABULARY),
}


@cache
def activations() -> dict[str, tuple[Array, ...]]:
    """Each function's arguments, while the model reads a page of Python's manual."""
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    stored = load_file(hf_hub_download(MODEL, "model.safetensors"))
    weights = {name.removeprefix("transformer."): array for name, array in stored.items()}
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    tokens = tokenizer.encode(" ".join(topics["naming"].split())).ids[:TOKENS]

    def pair(name: str) -> tuple[Array, Array]:
        return weights[f"{name}.weight"], weights[f"{name}.bias"]

    def linear(name: str, x: Array) -> Array:
        weight, bias = pair(name)
        return x @ weight + bias

    x = weights["wte.weight"][tokens] + weights["wpe.weight"][:TOKENS]
    recorded: dict[str, tuple[Array, ...]] = {}
    for layer in range(LAYERS):
        block = f"h.{layer}"
        projected = linear(f"{block}.attn.c_attn", layer_norm(x, *pair(f"{block}.ln_1")))
        query, key, value = projected.reshape(TOKENS, 3, HEADS, -1).transpose(1, 2, 0, 3)
        scores = query @ key.mT / math.sqrt(WIDTH // HEADS)
        scores = np.where(np.tri(TOKENS, dtype=bool), scores, -np.inf)
        attended = (softmax(scores, -1) @ value).transpose(1, 0, 2).reshape(TOKENS, WIDTH)
        x = x + linear(f"{block}.attn.c_proj", attended)
        to_normalise = (x, *pair(f"{block}.ln_2"))
        hidden = linear(f"{block}.mlp.c_fc", layer_norm(*to_normalise))
        x = x + linear(f"{block}.mlp.c_proj", NUMPY_FORMS["gelu_tanh"](hidden, None, None))
        if layer == RECORDED_LAYER:
            recorded = {"softmax": (scores,), "layer_norm": to_normalise, "gelu_tanh": (hidden,)}
    recorded["log_softmax"] = (layer_norm(x, *pair("ln_f")) @ weights["wte.weight"].T,)
    return {name: tuple(map(aligned_copy, arrays)) for name, arrays in recorded.items()}


def _contest(name: str) -> Contest:
    with np.errstate(over="ignore"):
        inputs = activations()[name]
    assert inputs[0].shape == SHAPES[name]
    if name == "gelu_tanh":
        return against_peers(Job(name, inputs, aligned_empty(SHAPES[name], "float32")))
    return contest(ready_made(name), inputs)


def cases() -> Iterator[Case]:
    if all(map(find_spec, NEEDS)):
        for name, shape in SHAPES.items():
            variant, prepare = "x".join(map(str, shape)), partial(_contest, name)
            yield Case(
                "transformer", name, "float32", prepare, variant, math.prod(shape), tracked=()
            )
