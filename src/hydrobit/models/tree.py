"""A model as a value: a path of parts, some of which branch into further paths."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

from hydrobit.errors import InputError, unknown
from hydrobit.models.element import Element
from hydrobit.models.elements.arithmetic import SIGNS
from hydrobit.models.elements.routing import SPLIT
from hydrobit.models.equations import Equations, resolve

Path = tuple["Part", ...]
"""Parts in series. The empty path passes water on unchanged."""


@dataclass(frozen=True)
class Part:
    """One use of an element. What its branches release is added up and goes on downstream."""

    element: Element
    options: tuple[str, ...] = ()
    branches: tuple[Path, ...] = ()
    values: tuple[tuple[str, float], ...] = field(default=())
    """The parameters that are known, under the element's own names."""

    @property
    def equations(self) -> Equations:
        return resolve(self.element, self.options)


def part(
    element: Element,
    options: tuple[str, ...] = (),
    branches: tuple[Path, ...] = (),
    values: Mapping[str, float] | None = None,
) -> Part:
    """A checked part in canonical form. Branches that are left out are empty."""
    for option in options:
        if option not in element.options:
            raise unknown(f"option of {element.name}", option, element.options)
    options = tuple(name for name in element.options if name in options)
    groups = Counter(element.options[name].group or name for name in options)
    if clash := [name for name in options if groups[element.options[name].group or name] > 1]:
        raise InputError(f"{element.name} takes only one of the options {', '.join(clash)}.")
    equations = resolve(element, options)
    count = 2 if element in SIGNS else len(equations.outflows)
    if branches and (count == 1 or len(branches) != count):
        raise InputError(
            f"{_head(element, options, ())} takes {count if count > 1 else 'no'} branches, "
            f"not {len(branches)}."
        )
    branches = branches or ((),) * (count if count > 1 else 0)
    known = dict(values or {})
    symmetric = element is SPLIT or SIGNS.get(element) in ("+", "*")
    if symmetric and _rank(branches[0]) < _rank(branches[1]):
        branches = branches[::-1]
        known = {name: 1 - share for name, share in known.items()}
    ordered = tuple((name, float(known[name])) for name in equations.parameters if name in known)
    return Part(element, options, branches, ordered)


def _rank(path: Path) -> tuple[int, str]:
    """Of two interchangeable branches, the shorter comes first, and `slow` before `fast`."""
    return -sum(1 for _ in walk(path)), to_text(path, values=False)


def walk(path: Path) -> Iterator[Part]:
    """Every part, each before its branches."""
    for item in path:
        yield item
        for branch in item.branches:
            yield from walk(branch)


def rebuild(path: Path, change: Callable[[Part], Part]) -> Path:
    """Apply `change` to every part, in the order of `walk`."""
    return tuple(
        replace(changed, branches=tuple(rebuild(branch, change) for branch in changed.branches))
        if changed.branches
        else changed
        for changed in map(change, path)
    )


def to_text(path: Path, *, values: bool) -> str:
    if not path:
        return "direct"
    texts = []
    for item in path:
        if item.element in SIGNS:
            left, right = (_operand(branch, values) for branch in item.branches)
            texts.append(f"{left} {SIGNS[item.element]} {right}")
            continue
        branches = ", ".join(to_text(branch, values=values) for branch in item.branches)
        head = _head(item.element, item.options, item.values if values else ())
        texts.append(f"{head}[{branches}]" if any(item.branches) else head)
    return " > ".join(texts)


def _operand(path: Path, values: bool) -> str:
    bare = len(path) < 2 and not any(item.element in SIGNS for item in path)
    return to_text(path, values=values) if bare else f"({to_text(path, values=values)})"


def _head(element: Element, options: tuple[str, ...], values: tuple[tuple[str, float], ...]) -> str:
    arguments = ", ".join([*options, *(f"{name}={value!r}" for name, value in values)])
    return f"{element.name}({arguments})" if arguments else element.name


@lru_cache(maxsize=1024)
def labels(path: Path) -> tuple[tuple[str, dict[str, str]], ...]:
    """For each part of `walk`: its label, and its parameters' names in the whole model."""
    parts = list(walk(path))
    seen: Counter[str] = Counter()
    numbers = []
    for item in parts:
        seen[item.element.name] += 1
        numbers.append(str(seen[item.element.name]) if seen[item.element.name] > 1 else "")
    names = [item.element.name + number for item, number in zip(parts, numbers, strict=True)]
    result = []
    for index, item in enumerate(parts):
        prefix = names[index]
        if item.element is SPLIT and item.branches[0]:
            # A share is named after the element that receives it, as in `slow_share`.
            follower = parts[index + 1]
            prefix = prefix if "share" in follower.element.parameters else names[index + 1]
        suffix = f"_{numbers[index]}" if numbers[index] else ""
        full = {
            name: f"{prefix}_{name}" if item.element.prefixed else name + suffix
            for name in item.equations.parameters
        }
        result.append((names[index], full))
    return tuple(result)
