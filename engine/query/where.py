"""Reads `where`, a subset of Python's expressions, into conditions. Python only parses it: nothing is evaluated."""

import ast
import re
import warnings

from pixhound.errors import UsageError
from pixhound.query.tree import And, Compare, Condition, FieldName, Not, Or

MAX_LENGTH, MAX_DEPTH = 20_000, 20
_OPERATORS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_UNPRINTABLE = re.compile("[\0-\x1f\ud800-\udfff]")
_EXAMPLE = "as in: iso >= 800 and 'canon' in camera"


def read_where(tests: list[str]) -> Condition:
    return And(tuple(map(_read, tests)))


def _read(text: str) -> Condition:
    if not isinstance(text, str) or len(text) > MAX_LENGTH:
        raise UsageError(f"where is a text of at most {MAX_LENGTH:,} characters")
    try:
        with warnings.catch_warnings(action="ignore"):  # Python remarks on a backslash in a Windows path
            expression = ast.parse(text.strip().replace("\n", " "), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        cause = getattr(error, "msg", "it is nested too deeply")
        cause = "a date needs quotes" if cause.startswith("leading zeros") else cause
        raise UsageError(f"cannot read where ({cause}): compare fields with ==, <, > or in, {_EXAMPLE}") from None
    return _condition(expression, MAX_DEPTH)


def _condition(node: ast.expr, depth: int) -> Condition:
    if not depth:
        raise UsageError(f"where is nested more than {MAX_DEPTH} deep")
    match node:
        case ast.BoolOp(operator, values):
            children = tuple(_condition(value, depth - 1) for value in values)
            return And(children) if isinstance(operator, ast.And) else Or(children)
        case ast.UnaryOp(ast.Not(), operand):
            return Not(_condition(operand, depth - 1))
        case ast.Compare(first, operators, others):  # a chain, such as 100 <= iso < 800
            return And(tuple(map(_comparison, [first, *others], operators, others)))
    raise UsageError(f"where holds only comparisons, joined by and, or and not, {_EXAMPLE}")


def _comparison(left: ast.expr, operator: ast.cmpop, right: ast.expr) -> Condition:
    match left, operator, right:
        case ast.Name(field), ast.In(), ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return Or(tuple(Compare(field, "==", _value(item)) for item in items))
        case ast.Name(field), ast.NotIn(), ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return And(tuple(Compare(field, "!=", _value(item)) for item in items))
        case ast.Constant(), ast.In() | ast.NotIn(), ast.Name(field):
            return Compare(field, "contains" if isinstance(operator, ast.In) else "lacks", _value(left))
        case ast.Name(field), _, _ if symbol := _OPERATORS.get(type(operator)):
            return Compare(field, symbol, _value(right))
        case _, _, ast.Name(field) if symbol := _OPERATORS.get(type(operator)):
            return Compare(field, _MIRRORED.get(symbol, symbol), _value(left))
    raise UsageError(f"each comparison in where sets a field beside a value, a list or another field, {_EXAMPLE}")


def _value(node: ast.expr) -> float | str | FieldName:
    match node:
        case ast.Name(name):
            return FieldName(name)
        case ast.Constant(str() as text) if not _UNPRINTABLE.search(text):
            return text
        case ast.Constant(int() | float() as number) if not isinstance(number, bool) and abs(number) < 1e300:
            return number
        case ast.UnaryOp(ast.USub(), ast.Constant() as operand) if isinstance(size := _value(operand), int | float):
            return -size
    raise UsageError("a value in where is a number, or printable text in quotes; a date is text, such as '2021-06'")
