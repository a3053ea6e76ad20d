"""Reading a model's one-line text. Python's parser builds the syntax tree; nothing is run."""

import ast
import math
from functools import lru_cache

from hydrobit.errors import InputError, unknown
from hydrobit.models.elements import ELEMENTS, arithmetic
from hydrobit.models.named import NAMED
from hydrobit.models.tree import Part, Path, part, walk

MOST_ELEMENTS = 200
LONGEST_TEXT = 50_000

_OPERATORS = {
    ast.Add: arithmetic.SUM,
    ast.Sub: arithmetic.DIFFERENCE,
    ast.Mult: arithmetic.PRODUCT,
    ast.Div: arithmetic.RATIO,
}
_ALIASES = {name.lower(): text for name, text in NAMED.items()} | {"p": "direct", "e": "potential"}
_EXAMPLE = "Write it like: snow > soil(linear) > split[slow, lag > fast]"


def from_text(text: str) -> Path:
    too_large = InputError(f"A model has at most {MOST_ELEMENTS} elements. Simplify this one.")
    if len(text) > LONGEST_TEXT:
        raise too_large
    try:
        path = _path(ast.parse(" ".join(text.split()), mode="eval").body)
    except InputError:
        raise
    except (SyntaxError, ValueError, OverflowError):
        raise InputError(f"The model {text[:200]!r} cannot be read. {_EXAMPLE}") from None
    except (RecursionError, MemoryError):
        raise too_large from None
    if sum(1 for _ in walk(path)) > MOST_ELEMENTS:
        raise too_large
    return path


@lru_cache
def _alias(name: str) -> Path:
    return from_text(_ALIASES[name])


def _path(node: ast.expr) -> Path:
    match node:
        case ast.Compare(first, signs, rest) if all(isinstance(sign, ast.Gt) for sign in signs):
            return tuple(item for link in (first, *rest) for item in _path(link))
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return (part(_OPERATORS[type(sign)], branches=(_path(left), _path(right))),)
        case ast.Constant():
            return (part(arithmetic.CONSTANT, values={"value": _number(node)}),)
        case ast.Name(name) if name.lower() == "direct":
            return ()
        case ast.Name(name) if name.lower() in _ALIASES:
            return _alias(name.lower())
        case ast.Subscript(head, ast.Tuple(branches)):
            return (_part(head, tuple(map(_path, branches))),)
        case ast.Subscript(head, branch):
            return (_part(head, (_path(branch),)),)
    return (_part(node, ()),)


def _part(node: ast.expr, branches: tuple[Path, ...]) -> Part:
    call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
    name, *options = (_word(word) for word in (call.func, *call.args))
    if name not in ELEMENTS:
        raise unknown("model or element", ast.unparse(call.func), [*NAMED, *ELEMENTS])
    values = {str(keyword.arg): _number(keyword.value) for keyword in call.keywords}
    result = part(ELEMENTS[name], tuple(options), branches, values)
    for key in values:
        if key not in result.equations.parameters:
            raise unknown(f"parameter of {name}", key, result.equations.parameters)
    return result


def _word(node: ast.expr) -> str:
    if not isinstance(node, ast.Name):
        raise InputError(f"A name is expected in place of {ast.unparse(node)[:80]!r}. {_EXAMPLE}")
    return node.id.lower()


def _number(node: ast.expr) -> float:
    value = ast.literal_eval(node) if isinstance(node, ast.Constant | ast.UnaryOp) else None
    if type(value) not in (int, float) or not math.isfinite(value):  # type: ignore[arg-type]
        raise InputError(f"A number is expected in place of {ast.unparse(node)[:80]!r}.")
    return float(value)  # type: ignore[arg-type]
