"""A model as a value: a chain of parts, some of which branch into further chains."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from hydrobit.errors import InputError, unknown
from hydrobit.models.element import Element, Role
from hydrobit.models.elements.arithmetic import SIGNS
from hydrobit.models.elements.routing import SPLIT, ZONES
from hydrobit.models.equations import Equations, resolve
from hydrobit.models.zones import Zone, zones_text

Chain = tuple["Part", ...]
"""Parts in series. The empty chain passes water on unchanged."""


@dataclass(frozen=True)
class Part:
    """One use of an element. What its branches release is added up and goes on downstream."""

    element: Element
    options: tuple[str, ...] = ()
    branches: tuple[Chain, ...] = ()
    values: tuple[tuple[str, float], ...] = ()
    """The parameters that are known, under the element's own names."""
    zones: tuple[Zone, ...] = ()
    """Where the branch is repeated, if this is the element `zones`."""

    @property
    def features(self) -> list[str]:
        """Its element and options, as `require` and `forbid` name them."""
        return [self.element.name, *(f"{self.element.name}({name})" for name in self.options)]

    @property
    def processes(self) -> list[str]:
        """Its features, and the other elements whose work it does."""
        chosen = (self.element.options[name].processes for name in self.options)
        return [*self.features, *self.element.processes, *(p for each in chosen for p in each)]

    @property
    def equations(self) -> Equations:
        return resolve(self.element, self.options)


def part(
    element: Element,
    options: tuple[str, ...] = (),
    branches: tuple[Chain, ...] = (),
    values: Mapping[str, float] | None = None,
    zones: tuple[Zone, ...] = (),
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
    if element == ZONES:
        if not (zones and len(branches) == 1) or any(item.zones for item in walk(branches[0])):
            raise InputError(
                "zones takes heights and one branch without further zones, as in: "
                "zones(heights=[400, 900], areas=[0.7, 0.3])[snow > soil]"
            )
    elif branches and (count == 1 or len(branches) != count):
        raise InputError(
            f"{_head(Part(element, options), False)} takes {count if count > 1 else 'no'} "
            f"branches, not {len(branches)}."
        )
    branches = branches or ((),) * (count if count > 1 else 0)
    known = dict(values or {})
    symmetric = element == SPLIT or SIGNS.get(element) in ("+", "*")
    if symmetric and _rank(branches[0]) < _rank(branches[1]):
        branches = branches[::-1]
        known = {name: 1 - share for name, share in known.items()}
    ordered = tuple((name, float(known[name])) for name in equations.parameters if name in known)
    return Part(element, options, branches, ordered, zones)


def altered(
    item: Part, options: Sequence[str] | None = None, branches: Sequence[Chain] | None = None
) -> Part:
    """The part with other options or branches. Branches are added or dropped to fit."""
    chosen = item.options if options is None else tuple(options)
    empty = item if item.zones else part(item.element, chosen)
    count, parameters = len(empty.branches), empty.equations.parameters
    kept = (*(item.branches if branches is None else branches), *[()] * count)[:count]
    values = {n: v for n, v in item.values if parameters.get(n) == item.equations.parameters[n]}
    return part(item.element, chosen, kept, values, item.zones)


def with_option(item: Part, option: str) -> Part:
    options = item.element.options
    group = options[option].group
    others = [name for name in item.options if not group or options[name].group != group]
    return altered(item, [*others, option])


def stage_of(item: Part) -> Role:
    """A part's place on the water's way. A fork counts as routing, and zones as their start."""
    if item.zones:
        return min(map(stage_of, item.branches[0]), default=Role.SNOW)
    return Role.ROUTING if item.element.role is Role.JUNCTION else item.element.role


def _rank(chain: Chain) -> tuple[int, str]:
    """Of two interchangeable branches, the shorter comes first, and `slow` before `fast`."""
    return -sum(1 for _ in walk(chain)), to_text(chain, values=False)


def walk(chain: Chain) -> Iterator[Part]:
    """Every part, each before its branches."""
    for item in chain:
        yield item
        for branch in item.branches:
            yield from walk(branch)


def rebuild(chain: Chain, change: Callable[[Part], Part]) -> Chain:
    """Apply `change` to every part, in the order of `walk`."""
    return tuple(
        replace(changed, branches=tuple(rebuild(branch, change) for branch in changed.branches))
        if changed.branches
        else changed
        for changed in map(change, chain)
    )


def to_text(chain: Chain, *, values: bool) -> str:
    if not chain:
        return "direct"
    texts = []
    for item in chain:
        if item.element in SIGNS:
            left, right = (_operand(branch, values) for branch in item.branches)
            texts.append(f"{left} {SIGNS[item.element]} {right}")
            continue
        branches = ", ".join(to_text(branch, values=values) for branch in item.branches)
        head = _head(item, values)
        texts.append(f"{head}[{branches}]" if any(item.branches) or item.zones else head)
    return " > ".join(texts)


def _operand(chain: Chain, values: bool) -> str:
    bare = len(chain) < 2 and not any(item.element in SIGNS for item in chain)
    return to_text(chain, values=values) if bare else f"({to_text(chain, values=values)})"


def _head(item: Part, values: bool) -> str:
    known = [f"{name}={value!r}" for name, value in item.values] if values else ()
    arguments = ", ".join([*item.options, *(item.zones and zones_text(item.zones)), *known])
    return f"{item.element.name}({arguments})" if arguments else item.element.name


def labels(chain: Chain) -> tuple[tuple[str, dict[str, str]], ...]:
    """For each part of `walk`: its label, and its parameters' names in the whole model."""
    parts = list(walk(chain))
    seen: Counter[str] = Counter()
    numbers = []
    for item in parts:
        seen[item.element.name] += 1
        numbers.append(str(seen[item.element.name]) if seen[item.element.name] > 1 else "")
    names = [item.element.name + number for item, number in zip(parts, numbers, strict=True)]
    result = []
    for index, item in enumerate(parts):
        prefix = names[index]
        if item.element == SPLIT and item.branches[0]:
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
