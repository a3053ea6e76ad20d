"""Reading a model's one-line text. Python's parser builds the syntax tree; nothing is run."""

import ast
import math

from hydrobit.errors import InputError, unknown
from hydrobit.models.elements import arithmetic
from hydrobit.models.elements.routing import ZONES
from hydrobit.models.library import Library
from hydrobit.models.named import NAMED
from hydrobit.models.tree import Chain, Part, part, walk
from hydrobit.models.zones import zones_of

MAX_ELEMENTS = 200
MAX_TEXT = 50_000

_OPERATORS = {
    ast.Add: arithmetic.SUM,
    ast.Sub: arithmetic.DIFFERENCE,
    ast.Mult: arithmetic.PRODUCT,
    ast.Div: arithmetic.RATIO,
}
_ALIASES = {name.lower(): text for name, text in NAMED.items()} | {"p": "direct", "e": "potential"}
_EXAMPLE = "Write it like: snow > soil(linear) > split[slow, lag > fast]"


def from_text(text: str, library: Library) -> Chain:
    too_large = InputError(f"A model has at most {MAX_ELEMENTS} elements. Simplify this one.")
    if len(text) > MAX_TEXT:
        raise too_large
    try:
        chain = _chain(ast.parse(" ".join(text.split()), mode="eval").body, library)
    except InputError:
        raise
    except SyntaxError, ValueError, OverflowError:
        raise InputError(f"The model {text[:200]!r} cannot be read. {_EXAMPLE}") from None
    except RecursionError, MemoryError:
        raise too_large from None
    if sum(1 for _ in walk(chain)) > MAX_ELEMENTS:
        raise too_large
    return chain


def _chain(node: ast.expr, library: Library) -> Chain:
    match node:
        case ast.Compare(first, signs, rest) if all(isinstance(sign, ast.Gt) for sign in signs):
            return tuple(item for link in (first, *rest) for item in _chain(link, library))
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            operands = _chain(left, library), _chain(right, library)
            return (part(_OPERATORS[type(sign)], branches=operands),)
        case ast.Constant():
            return (part(arithmetic.CONSTANT, values={"value": _number(node)}),)
        case ast.Name(name) if name.lower() == "direct":
            return ()
        case ast.Name(name) if name.lower() in _ALIASES:
            return from_text(_ALIASES[name.lower()], library)
        case ast.Subscript(head, inside):
            branches = inside.elts if isinstance(inside, ast.Tuple) else [inside]
            return (_part(head, tuple(_chain(branch, library) for branch in branches), library),)
    return (_part(node, (), library),)


def _part(node: ast.expr, branches: tuple[Chain, ...], library: Library) -> Part:
    call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
    name, *options = (_word(word) for word in (call.func, *call.args))
    if name not in library:
        raise unknown("model or element", ast.unparse(call.func), [*NAMED, *library])
    given = {str(keyword.arg): keyword.value for keyword in call.keywords}
    if len(given) < len(call.keywords):
        raise InputError(f"{name} is given one parameter twice. Keep one value.")
    lists = [key for key in ("heights", "areas") if key in given and library[name] == ZONES]
    zones = zones_of(**{key: _numbers(given.pop(key)) for key in lists})
    values = {key: _number(value) for key, value in given.items()}
    result = part(library[name], tuple(options), branches, values, zones)
    for key in values:
        if key not in result.equations.parameters:
            raise unknown(f"parameter of {name}", key, result.equations.parameters)
    return result


def _numbers(node: ast.expr) -> list[float]:
    return [_number(item) for item in getattr(node, "elts", [node])]


def _word(node: ast.expr) -> str:
    if not isinstance(node, ast.Name):
        raise InputError(f"A name is expected in place of {ast.unparse(node)[:80]!r}. {_EXAMPLE}")
    return node.id.lower()


def _number(node: ast.expr) -> float:
    value = ast.literal_eval(node) if isinstance(node, ast.Constant | ast.UnaryOp) else None
    if type(value) not in (int, float) or not math.isfinite(value):  # type: ignore[arg-type]
        raise InputError(f"A number is expected in place of {ast.unparse(node)[:80]!r}.")
    return float(value)  # type: ignore[arg-type]
