"""A tree-walking interpreter of the recurrence language, which shares nothing with vecmath.

Python's grammar is the language's once `^` is written `**`, so Python does the parsing.
"""

import ast
import functools
import math
from fractions import Fraction

import numpy as np

erf = np.vectorize(math.erf, otypes=[np.float64])
FUNCTIONS = {
    "exp": np.exp,
    "log": np.log,
    "sqrt": np.sqrt,
    "tanh": np.tanh,
    "erf": erf,
    "abs": np.abs,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "gelu": lambda x: x * (1 + erf(x / math.sqrt(2))) / 2,
    "relu": lambda x: np.where(x > 0, x, 0),
    "max": lambda a, b: np.where(a >= b, a, b),
    "min": lambda a, b: np.where(a <= b, a, b),
    "where": lambda c, a, b: np.where(c > 0, a, b),
}
OPERATORS = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
}
FOLDS = {"sum": (np.add, 0.0), "maxof": (np.maximum, -np.inf), "minof": (np.minimum, np.inf)}


def parse(text):
    source = " ".join(line.split("#")[0] for line in text.splitlines()).replace("^", "**").strip()
    tree = ast.parse(source, mode="eval").body
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            node.exact = Fraction(source[node.col_offset : node.end_col_offset])
    return tree


def name_and_subscripts(node):
    if isinstance(node, ast.Name):
        return node.id, []
    return node.value.id, node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]


def declared(text):
    """The name and indices of a declaration, or of an assignment's left side."""
    name, subscripts = name_and_subscripts(parse(text.split("=")[0]))
    return name, [subscript.id for subscript in subscripts]


def shapes(program, section):
    declarations = map(declared, program.get(section, []))
    return {name: tuple(program["index"][i] for i in indices) for name, indices in declarations}


@functools.cache
def rounded_once(exact, dtype):
    near = dtype(float(exact))
    with np.errstate(over="ignore"):
        candidates = [near, np.nextafter(near, dtype(0)), np.nextafter(near, dtype(np.inf))]
    return min(filter(np.isfinite, candidates), key=lambda x: abs(Fraction(float(x)) - exact))


def position(node, at):
    match node:
        case ast.Name(id=index):
            return at[index]
        case ast.Constant(value=value):
            return value
    return OPERATORS[type(node.op)](position(node.left, at), position(node.right, at))


class Interpreter:
    """Runs one sequence. `at` gives each index in scope its values, as arrays that broadcast."""

    def __init__(self, program, weights, dtype=np.float32):
        self.program, self.dtype = program, dtype
        self.weights = self.cast(weights)
        self.parse = functools.cache(parse)

    def cast(self, tensors):
        return {name: np.asarray(tensor, self.dtype) for name, tensor in tensors.items()}

    def evaluate(self, node, tensors, at):
        def value(node, **more):
            return np.asarray(self.evaluate(node, tensors, at | more), self.dtype)

        match node:
            case ast.Constant():
                return rounded_once(node.exact, self.dtype)
            case ast.Name(id="pi"):
                return math.pi
            case ast.Name(id=name):
                return at[name] if name in at else tensors[name]
            case ast.UnaryOp(op=ast.USub()):
                return -value(node.operand)
            case ast.BinOp():
                return OPERATORS[type(node.op)](value(node.left), value(node.right))
            case ast.Call(func=ast.Name(id=name), args=[index, term]) if name in FOLDS:
                combine, start = FOLDS[name]
                terms = (value(term, **{index.id: k}) for k in range(self.size(index.id)))
                return functools.reduce(combine, terms, self.dtype(start))
            case ast.Call():
                return FUNCTIONS[node.func.id](*map(value, node.args))
        name, subscripts = name_and_subscripts(node)
        tensor, inside, clipped = tensors[name], True, []
        for subscript, size in zip(subscripts, tensor.shape, strict=True):
            k = position(subscript, at)
            inside = inside & (k >= 0) & (k < size)
            clipped.append(k % size)
        return np.where(inside, tensor[tuple(clipped)], 0)

    def size(self, index):
        return self.program["index"][index]

    @np.errstate(all="ignore")
    def assign(self, equations, tensors):
        results = {}
        for equation in equations:
            name, indices = declared(equation)
            shape = tuple(map(self.size, indices))
            at = dict(zip(indices, np.indices(shape, sparse=True), strict=True))
            value = self.evaluate(self.parse(equation.split("=", 1)[1]), tensors, at)
            results[name] = np.broadcast_to(value, shape).astype(self.dtype)
        return results

    def initial_state(self):
        zeros = {name: np.zeros(shape) for name, shape in shapes(self.program, "update").items()}
        return self.cast(zeros) | self.assign(self.program.get("init", []), self.weights)

    def step(self, inputs, state):
        """The readouts by name, and the new state."""
        tensors = self.weights | self.cast(inputs) | self.cast(state)
        for equation in self.program.get("let", []):
            tensors |= self.assign([equation], tensors)
        state = self.assign(self.program["update"], tensors)
        readout = self.program["readout"]
        readouts = [readout] if isinstance(readout, str) else readout
        return self.assign(readouts, tensors | state), state

    def run(self, inputs):
        state, outputs = self.initial_state(), []
        for values in zip(*inputs.values(), strict=True):
            output, state = self.step(dict(zip(inputs, values, strict=True)), state)
            outputs.append(output)
        return {name: np.stack([step[name] for step in outputs]) for name in outputs[0]}, state
