"""What worker processes import by name."""

import zlib

import vecmath
from tests.recurrence.support import shared_model


@vecmath.fuse
def gate(x, y):
    z = vecmath.tanh(x) * vecmath.sigmoid(y)
    return z - z.mean(axis=-1, keepdims=True)


# One use of each interface, on an array of the shape [steps, batch, 5].
CALLS = {
    "ufunc": lambda x: vecmath.tanh(x),
    "fuse": lambda x: gate(x, x),
    "softmax": lambda x: vecmath.softmax(x),
    "recurrence": lambda x: shared_model("network").run({"x": x})[0]["y"],
}


def digest(name, x):
    return zlib.crc32(CALLS[name](x).tobytes())
