"""What worker processes import by name."""

import vecmath


@vecmath.fuse
def gate(x, y):
    z = vecmath.tanh(x) * vecmath.sigmoid(y)
    return z - z.mean(axis=-1, keepdims=True)
