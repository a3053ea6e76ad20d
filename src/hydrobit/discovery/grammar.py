"""The open library: any physically meaningful tree of elements."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from random import Random

from hydrobit.errors import InputError, unknown
from hydrobit.fitting.pet_fallback import suited
from hydrobit.models import ELEMENTS, NAMED, Element, Model, Role, model
from hydrobit.models.elements.forcing import EVAPORATION
from hydrobit.models.elements.routing import SPLIT
from hydrobit.models.elements.snow import SNOW, WINTER
from hydrobit.models.equations import resolve
from hydrobit.models.tree import Part, Path, part, walk
from hydrobit.models.wiring import wire

MOST_PARTS = 14
_TEMPLATES = (
    "evaporation > {snow} soil > split[groundwater, store] > lag",
    "precipitation > evaporation > {snow} soil(percolation)[store, groundwater] > lag",
    "evaporation > {snow} soil(reflected) > store(percolation)[direct, groundwater]"
    " > lag > exchange",
    "evaporation > {snow} soil(logistic, percolation)[split[direct, store], groundwater(power)]"
    " > lag > exchange > channel",
    "precipitation > evaporation > {snow} gr4j_production > gr4j_routing",
    "precipitation(seasonal) > evaporation > {snow} interception"
    " > soil(intensity, percolation)[gr4j_routing, groundwater(power)]",
    "precipitation(intensity, seasonal) > evaporation(seasonal) > {snow}"
    " infiltration[soil(hyperbolic, percolation)[store, groundwater(power)], direct]"
    " > lag > channel",
    "precipitation(intensity) > evaporation > {snow}"
    " infiltration[soil(reflected, percolation)[direct, groundwater], direct] > gr4j_routing",
)
Edit = Callable[[Path], Path]


def meaningful(path: Path) -> bool:
    """Whether water goes the way it does in a catchment.

    Roles never fall along a path. The weather is corrected, and snow and canopy act, once and
    before any branch. Some store evaporates, and no junction is idle.
    """

    def follow(path: Path, reached: int, trunk: bool) -> int | None:
        for index, item in enumerate(path):
            role = item.element.role
            if role is not Role.JUNCTION:
                repeatable = role in (Role.ROUTING, Role.CHANNEL)
                twin = (
                    index and path[index - 1].element is item.element and not item.element.storages
                )
                if role < reached + (not repeatable) or (role <= Role.CANOPY and not trunk) or twin:
                    return None
                if role is Role.ARITHMETIC or (role is Role.CHANNEL and not trunk):
                    return None
                reached = role
            if item.branches:
                ends = [
                    follow(branch, max(reached, Role.CANOPY), False) for branch in item.branches
                ]
                if None in ends or (not item.equations.initial and not any(item.branches)):
                    return None
                reached = max(end for end in ends if end is not None)
        return reached

    evaporates = any("evaporation" in item.equations.losses for item in walk(path))
    return evaporates and follow(path, -1, True) is not None


def _paths(path: Path) -> Iterator[tuple[Path, Edit]]:
    """Every path of the tree, with a function that puts another in its place."""
    yield path, lambda new: new
    for index, item in enumerate(path):
        for side, branch in enumerate(item.branches):
            for inner, put in _paths(branch):

                def outer(new: Path, i: int = index, s: int = side, put: Edit = put) -> Path:
                    branches = (*path[i].branches[:s], put(new), *path[i].branches[s + 1 :])
                    return (*path[:i], _altered(path[i], branches=branches), *path[i + 1 :])

                yield inner, outer


def _altered(
    item: Part, options: Sequence[str] | None = None, branches: Sequence[Path] | None = None
) -> Part:
    """The part with other options or branches. Branches are added or dropped to fit."""
    chosen = item.options if options is None else tuple(options)
    count = len(part(item.element, chosen).branches)
    kept = (*(item.branches if branches is None else branches), *[()] * count)[:count]
    parameters = resolve(item.element, part(item.element, chosen).options).parameters
    values = {n: v for n, v in item.values if parameters.get(n) == item.equations.parameters[n]}
    return part(item.element, chosen, kept, values)


def reductions(model: Model) -> Iterator[tuple[str, Model]]:
    """The model less each one of its processes, with the name of that process."""
    names = {id(item): label for item, label, _ in model.parts()}
    for path, put in _paths(model.path):
        for index, item in enumerate(path):
            label, head, tail = names[id(item)], path[:index], path[index + 1 :]
            for branch in item.branches or ((),):
                yield label, Model(put((*head, *branch, *tail)))
            for option in item.options:
                less = _altered(item, [name for name in item.options if name != option])
                if len(less.equations.parameters) < len(item.equations.parameters):
                    spliced = item.branches[0] if item.branches and not less.branches else ()
                    yield f"{label}({option})", Model(put((*head, less, *spliced, *tail)))
            if "linear" in item.element.options and "linear" not in item.options:
                simple = _with_option(item, "linear")
                yield f"{label}(nonlinear)", Model(put((*head, simple, *tail)))


def _with_option(item: Part, option: str) -> Part:
    options = item.element.options
    group = options[option].group
    others = [name for name in item.options if not group or options[name].group != group]
    return _altered(item, [*others, option])


@dataclass
class OpenLibrary:
    weather: frozenset[str]
    starts: Sequence[Model] = ()
    require: Sequence[str] = ()
    """Elements, or options written like `snow(bands)`, that every tree has."""
    forbid: Sequence[str] = ()
    most_parameters: int = 30
    hypsometry: bool = False
    _tried: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        known = [*ELEMENTS, *(f"{n}({o})" for n, e in ELEMENTS.items() for o in e.options)]
        for name in (*self.require, *self.forbid):
            if name not in known:
                raise unknown("element", name, known if "(" in name else ELEMENTS)
        needless = WINTER if "temperature" in self.weather else None
        self._elements = [
            e
            for e in ELEMENTS.values()
            if (e.searched and e is not needless) or e.name in self.require
        ]

    def allows(self, candidate: Model) -> bool:
        return self._faults(candidate) == 0

    def _faults(self, candidate: Model) -> float:
        parts = list(walk(candidate.path))
        if len(parts) > MOST_PARTS or not meaningful(candidate.path):
            return float("inf")
        if len(self.weather) < 3 and not wire(candidate).forcing <= self.weather:
            return float("inf")
        has = [item.element.name for item in parts]
        has += [f"{item.element.name}({option})" for item in parts for option in item.options]
        size = sum(len(item.equations.parameters) for item in parts)
        size -= 5 * has.count("snow(hypsometry)")
        snowy = any(item.element.role is Role.SNOW for item in parts)
        if self.hypsometry and snowy and "snow(hypsometry)" not in has:
            return float("inf")
        # Whoever forbids snow means the process, whichever element stands for it.
        has += ["snow"] if snowy and "snow" in self.forbid else []
        faults = sum(name not in has for name in self.require) + sum(map(has.count, self.forbid))
        return faults + max(size - self.most_parameters, 0) / 8

    def pilots(self, rng: Random) -> list[Model]:
        """Rich structures of different families, at typical values."""
        snow = "winter >"
        if "temperature" in self.weather:
            snow = f"snow({'hypsometry' if self.hypsometry else 'bands'}, radiation, undercatch) >"
        snow = "" if "snow" in self.forbid else snow
        templates = (suited(model(text.format(snow=snow)), self.weather) for text in _TEMPLATES)
        pilots = {m.structure: m for t in templates if (m := self._repaired(t, rng))}.values()
        if not pilots:
            raise InputError(
                "No meaningful model meets --require, --forbid and --max-parameters with these "
                "data. Relax one of them. Snow needs temperature."
            )
        return [m.with_parameters({n: p.typical for n, p in m.definitions.items()}) for m in pilots]

    def founders(self, rng: Random) -> list[Model]:
        named = (suited(model(name), self.weather) for name in NAMED)
        started = {start.structure for start in self.starts}
        pilots = [pilot for pilot in self.pilots(rng) if pilot.structure not in started]
        founders = [*self.starts, *pilots, *filter(self.allows, named)]
        self._tried.update(founder.structure for founder in founders)
        return founders

    def _repaired(self, founder: Model, rng: Random) -> Model | None:
        """Mutate a founder until it meets the user's conditions."""
        faults = self._faults(founder)
        for _ in range(300):
            if not faults:
                return founder
            mutant = self._mutant(founder, founder, rng)
            if (left := self._faults(mutant)) < faults:
                founder, faults = mutant, left
        return None

    def child(self, select: Callable[[], Model], rng: Random, progress: float) -> Model:
        for _ in range(300):
            child = self._mutant(select(), select(), rng)
            if rng.random() < 0.3 and child.path:
                child = self._mutant(child, select(), rng)
            if child.structure not in self._tried and self.allows(child):
                self._tried.add(child.structure)
                return child
        return select().bare

    def rivals(self, leader: Model) -> list[Model]:
        return [less for _, less in reductions(leader) if self.allows(less)]

    def _mutant(self, parent: Model, mate: Model, rng: Random) -> Model:
        places = list(_paths(parent.path))
        path, put = rng.choices(places, [len(path) + 0.5 for path, _ in places])[0]
        gap, index = rng.randint(0, len(path)), rng.randrange(max(len(path), 1))
        head, item, tail = path[:index], path[index : index + 1], path[index + 1 :]
        move = rng.choices(
            ("add", "option", "remove", "swap", "branch", "rewire", "cross"),
            (9, 7, 1.5, 2, 1.5, 1, 3),
        )[0]
        if move == "add" or not item:
            return Model(put((*path[:gap], self._fresh(rng, self._elements), *path[gap:])))
        if move == "option" and (options := self._options(item[0].element)):
            option = rng.choice(options)
            if option in item[0].options:
                changed = _altered(item[0], [name for name in item[0].options if name != option])
            else:
                changed = self._filled(_with_option(item[0], option), rng)
            return Model(put((*head, changed, *tail)))
        if move == "remove":
            return Model(put((*head, *rng.choice(item[0].branches or ((),)), *tail)))
        if move == "swap":
            peers = [e for e in self._elements if e.role is item[0].element.role]
            fresh = _altered(self._fresh(rng, peers or self._elements), branches=item[0].branches)
            return Model(put((*head, fresh, *tail)))
        if move == "branch":
            end = rng.randint(index + 1, len(path))
            beside = (self._router(rng),) if rng.random() < 0.7 else ()
            fork = part(SPLIT, branches=(beside, path[index:end]), values={"share": 0.1})
            return Model(put((*head, fork, *path[end:])))
        if move == "rewire":
            rest = put((*head, *tail))
            path, put = rng.choice(list(_paths(rest)))
            gap = rng.randint(0, len(path))
            return Model(put((*path[:gap], *item, *path[gap:])))
        if move == "cross":
            return _crossed(parent.path, mate.path, rng)
        return parent

    def _options(self, element: Element) -> list[str]:
        return [
            name
            for name, option in element.options.items()
            if (option.searched or f"{element.name}({name})" in self.require)
            and not (element is EVAPORATION and "pet" not in self.weather)
            and not (element is SNOW and self.hypsometry and option.group == "bands")
        ]

    def _fresh(self, rng: Random, elements: Sequence[Element]) -> Part:
        element = rng.choice(elements)
        options = self._options(element)
        chosen = (rng.choice(options),) if options and rng.random() < 0.35 else ()
        return self._filled(part(element, chosen), rng)

    def _router(self, rng: Random) -> Part:
        routers = [e for e in self._elements if e.role is Role.ROUTING]
        return self._fresh(rng, routers)

    def _filled(self, item: Part, rng: Random) -> Part:
        """Give a new second outflow somewhere to go."""
        if item.branches and not item.branches[-1]:
            return _altered(item, branches=(*item.branches[:-1], (self._router(rng),)))
        return item


def _crossed(path: Path, mate: Path, rng: Random) -> Model:
    """The parent with the mate's parts for a range of roles."""
    low, high = sorted(rng.sample(range(Role.CHANNEL + 2), 2))

    def stage(item: Part) -> int:
        return Role.ROUTING if item.element.role is Role.JUNCTION else item.element.role

    taken = [replace(item) for item in mate if low <= stage(item) < high]
    before = [item for item in path if stage(item) < low]
    return Model((*before, *taken, *(item for item in path if stage(item) >= high)))
