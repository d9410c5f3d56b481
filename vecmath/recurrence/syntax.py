"""From the text of one equation to its syntax tree."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, NoReturn, TypeVar

MAX_NESTING = 100
NAME = r"[A-Za-z_][A-Za-z0-9_]*"

_TOKEN = re.compile(
    rf"(?P<blank>(?:[\s\ufeff]|#[^\r\n]*)+)|(?P<name>{NAME})"
    r"|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<symbol>\*\*|.)"
)
_SHOWN = 60
_FARTHEST_OFFSET = 10**9
_Item = TypeVar("_Item")


class Token(NamedTuple):
    kind: str
    text: str
    position: int


class Node(NamedTuple):
    """`kind` is number, name, read, subscript, call, negate, power or chain."""

    kind: str
    token: Token
    children: tuple[Node, ...] = ()
    operators: str = ""
    """Those between a chain's children."""
    offset: int = 0
    """A subscript's."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    by_lower = {candidate.lower(): candidate for candidate in known}
    close = difflib.get_close_matches(name.lower()[:_SHOWN], by_lower, n=1, cutoff=0.5)
    return f"; did you mean {by_lower[close[0]]!r}?" if close else ""


class Equation(NamedTuple):
    section: str
    number: int
    text: str

    def fail(self, token: Token, problem: str) -> NoReturn:
        before = re.split(r"\r\n|\r|\n", self.text[: token.position])
        left, right = before[-1], re.split(r"[\r\n]", self.text[token.position :], maxsplit=1)[0]
        line = f"line {len(before)}, " if len(before) > 1 else ""
        shown = "".join(c if c.isprintable() else " " for c in left[-_SHOWN:] + right[:_SHOWN])
        raise ValueError(
            f"{self.section}, equation {self.number}, {line}column {len(left) + 1}: {problem}\n"
            f"    {shown}\n    {' ' * min(len(left), _SHOWN)}^"
        )

    def declaration(self) -> Node:
        parser = _Parser(self)
        return parser.finish(parser.reference())

    def assignment(self) -> tuple[Node, Node]:
        parser = _Parser(self)
        target = parser.reference()
        parser.expect("=")
        return target, parser.finish(parser.expression())


class _Parser:
    def __init__(self, equation: Equation) -> None:
        self.equation = equation
        self.tokens = (
            Token(match.lastgroup or "", match.group(), match.start())
            for match in _TOKEN.finditer(equation.text)
            if match.lastgroup != "blank"
        )
        self.ahead = self.end = Token("end", "", len(equation.text.rstrip()))
        self.depth = 0
        self.take()

    def take(self) -> Token:
        taken, self.ahead = self.ahead, next(self.tokens, self.end)
        return taken

    def unexpected(self, wanted: str) -> NoReturn:
        found = repr(self.ahead.text[:_SHOWN]) if self.ahead.text else "the end"
        hint = "; did you mean '^'?" if self.ahead.text == "**" else ""
        self.equation.fail(self.ahead, f"expected {wanted}, found {found}{hint}")

    def expect(self, symbol: str) -> None:
        if self.ahead.text != symbol:
            self.unexpected(repr(symbol))
        self.take()

    def finish(self, node: Node) -> Node:
        if self.ahead is not self.end:
            self.unexpected("an operator or the end")
        return node

    def nested(self, parse: Callable[[], _Item]) -> _Item:
        self.depth += 1
        if self.depth > MAX_NESTING:
            self.equation.fail(self.ahead, f"nested deeper than the limit of {MAX_NESTING}")
        result = parse()
        self.depth -= 1
        return result

    def listed(self, parse: Callable[[], Node], closing: str) -> tuple[Node, ...]:
        self.take()
        items = [self.nested(parse) if closing == ")" else parse()]
        while self.ahead.text == ",":
            self.take()
            items.append(self.nested(parse) if closing == ")" else parse())
        self.expect(closing)
        return tuple(items)

    def expression(self, symbols: tuple[str, str] = ("+", "-")) -> Node:
        first, operands, operators = self.ahead, [], []
        while True:
            operands.append(self.expression(("*", "/")) if "+" in symbols else self.unary())
            if self.ahead.text not in symbols:
                break
            operators.append(self.take().text)
        return (
            Node("chain", first, tuple(operands), "".join(operators)) if operators else operands[0]
        )

    def unary(self) -> Node:
        first, is_negated = self.ahead, False
        while self.ahead.text == "-":
            self.take()
            is_negated = not is_negated
        node = self.operand()
        if self.ahead.text == "^":
            node = Node("power", self.take(), (node, self.nested(self.unary)))
        return Node("negate", first, (node,)) if is_negated else node

    def operand(self) -> Node:
        if self.ahead.kind == "number":
            return Node("number", self.take())
        if self.ahead.text == "(":
            self.take()
            inner = self.nested(self.expression)
            self.expect(")")
            return inner
        if self.ahead.kind != "name":
            self.unexpected("a number, a name or '('")
        node = self.reference()
        if node.kind == "name" and self.ahead.text == "(":
            return Node("call", node.token, self.listed(self.expression, ")"))
        return node

    def reference(self) -> Node:
        if self.ahead.kind != "name":
            self.unexpected("a name")
        name = self.take()
        if self.ahead.text != "[":
            return Node("name", name)
        return Node("read", name, self.listed(self.subscript, "]"))

    def subscript(self) -> Node:
        first = self.ahead
        if first.kind != "name":
            return Node("subscript", first, offset=self.integer("an index or a whole number"))
        self.take()
        if self.ahead.text not in ("+", "-"):
            return Node("subscript", first)
        sign = self.take().text
        offset = self.integer("a whole number")
        return Node("subscript", first, operators=sign, offset=offset if sign == "+" else -offset)

    def integer(self, wanted: str) -> int:
        if self.ahead.kind != "number" or not self.ahead.text.isdigit():
            self.unexpected(wanted)
        return int(min(float(self.take().text), _FARTHEST_OFFSET))
