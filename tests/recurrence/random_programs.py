"""Seeded random programs, whose values stay moderate so that a wrong term shows."""

import math
import random

SIZES = (1, 2, 3, 5, 16, 17, 33, 50)
NUMBERS = ("0.5", ".25", "2.", "1e-1", "0.3", "1", "0", "pi")
MOST_ELEMENTS = 3000
# The interpreter loops in Python over each term of nested sums.
MOST_TERMS = 100
EXACT_FORMS = (
    *["({} + {})", "({} - {})", "{} * {}", "({} + {} - {})", "({} * {} + {})"] * 2,
    "{} / (abs({}) + 0.5)",
    "-{}",
    "sqrt(abs({}) + 0.1)",
    "relu({})",
    "max({}, {})",
    "min({}, {})",
)
INEXACT_FORMS = (
    "exp(-abs({}))",
    "log(abs({}) + 0.5)",
    "tanh({})",
    "erf({})",
    "sigmoid({})",
    "gelu({})",
    "(abs({}) + 0.5) ^ tanh({})",
)


class Writer:
    def __init__(self, seed, exact):
        self.random = random.Random(f"{seed} {exact}")
        self.forms = EXACT_FORMS if exact else EXACT_FORMS + INEXACT_FORMS
        self.index = {name: self.random.choice(SIZES) for name in "abc"}
        self.index["d"] = self.index["a"]

    def elements(self, indices):
        return math.prod(self.index[i] for i in indices)

    def axes(self, repeats=False):
        draw = self.random.choices if repeats else self.random.sample
        axes = draw(list(self.index), k=self.random.choice([0, 1, 1, 1, 2, 2, 3]))
        return axes if self.elements(axes) <= MOST_ELEMENTS else self.axes(repeats)

    def tensors(self, prefix, fewest, most, repeats=False):
        count = self.random.randint(fewest, most)
        return {f"{prefix}{n}": self.axes(repeats) for n in range(count)}

    def subscript(self, axis, scope):
        chance = self.random.random
        if not scope or chance() < 0.1:
            return str(self.random.randint(0, self.index[axis] - (chance() < 0.8)))
        index = axis if axis in scope and chance() < 0.8 else self.random.choice(scope)
        if chance() < 0.7:
            return index
        return index + self.random.choice(["+1", "-1", " + 2", " - 2", "+16", "-17"])

    def read(self, readable, scope):
        if not readable:
            return self.random.choice(NUMBERS)
        # Favour the tensors that use the innermost index, as real programs do.
        odds = [1 + 4 * any(i in axes for i in scope[-1:]) for axes in readable.values()]
        (name,) = self.random.choices(list(readable), odds)
        return written(name, [self.subscript(axis, scope) for axis in readable[name]])

    def expression(self, readable, scope, depth, terms=1):
        def operand():
            return self.expression(readable, scope, depth - self.random.randint(1, 2), terms)

        roll = self.random.random()
        if depth <= 0:
            if roll < 0.08 and scope:
                return f"({self.random.choice(scope)} * 0.03)"
            return self.random.choice(NUMBERS) if roll < 0.16 else self.read(readable, scope)
        free = [i for i in self.index if i not in scope and terms * self.index[i] <= MOST_TERMS]
        if roll < 0.3 and free:
            index = self.random.choice(free)
            size = self.index[index]
            term = self.expression(readable, [*scope, index], depth - 1, terms * size)
            if roll < 0.05:
                # Adding 0 hides which of two zeros is the extreme, which the language leaves open.
                return f"({self.random.choice(['maxof', 'minof'])}({index}, {term}) + 0)"
            return f"(sum({index}, {term}) / {size})"
        if roll < 0.38:
            return f"where({self.read(readable, scope)}, {operand()}, {operand()})"
        form = self.random.choice(self.forms)
        return form.format(*(operand() for _ in range(form.count("{}"))))

    def equations(self, targets, readable, form="{}"):
        return [
            f"{written(name, axes)} = "
            + form.format(self.expression(readable, axes, self.random.randint(2, 4)))
            for name, axes in targets.items()
        ]


def written(name, subscripts):
    return f"{name}[{','.join(subscripts)}]" if subscripts else name


def random_program(seed, exact):
    """The keyword arguments of a `Recurrence`."""
    writer = Writer(seed, exact)
    inputs = writer.tensors("x", 1, 2, repeats=True)
    weights = writer.tensors("w", 0, 3, repeats=True)
    states = writer.tensors("s", 1, 3)
    readable, let = inputs | weights | states, []
    for name, axes in writer.tensors("t", 0, 3).items():
        let += writer.equations({name: axes}, readable)
        readable[name] = axes
    initialised = {name: axes for name, axes in states.items() if writer.random.random() < 0.4}
    readouts = writer.equations(writer.tensors("y", 1, 2), readable)
    return {
        "index": writer.index,
        "inputs": [written(*tensor) for tensor in inputs.items()],
        "weights": [written(*tensor) for tensor in weights.items()],
        "init": writer.equations(initialised, weights),
        "let": let,
        "update": writer.equations(states, readable, "{}" if exact else "tanh({})"),
        "readout": readouts[0] if len(readouts) == 1 and seed % 2 else readouts,
    }
