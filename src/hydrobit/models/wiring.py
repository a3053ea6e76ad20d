"""A tree laid out as stages in running order, joined by numbered streams."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count

from hydrobit.models.element import FORCING, Element, Role
from hydrobit.models.elements.arithmetic import SIGNS
from hydrobit.models.equations import Equations, resolve
from hydrobit.models.model import Model
from hydrobit.models.tree import Path

_WEATHER = Element(
    "weather", Role.JUNCTION, "", "", {"outflow": "precipitation", "unmet_demand": "pet"}
)
_JOIN = Element("join", Role.JUNCTION, "", "", {"outflow": "left + right"})


@dataclass(frozen=True)
class Stage:
    label: str
    """Empty for the stages that only supply the weather or add branches up."""
    equations: Equations
    names: Mapping[str, str]
    """The model's name for each of the element's parameters."""
    inputs: Mapping[str, int]
    outputs: Mapping[str, int]


@dataclass(frozen=True)
class Wiring:
    stages: tuple[Stage, ...]
    outlet: int
    streams: int

    @cached_property
    def forcing(self) -> set[str]:
        """The weather that the model depends on."""
        return self.series - {"summer", "autumn"}

    @cached_property
    def series(self) -> set[str]:
        """That weather, and the seasons if it reads them."""
        weather, *others = self.stages
        read = {name for stage in others for name in stage.equations.reads}
        raw_demand = weather.outputs["unmet_demand"]
        uses_pet = any(raw_demand in stage.inputs.values() for stage in others)
        return {"precipitation"} | read & set(FORCING) | ({"pet"} if uses_pet else set())


def wire(model: Model) -> Wiring:
    """Demand passes through the parts in order, so together they never evaporate more."""
    return _wire(model.bare)


@lru_cache(maxsize=1024)
def _wire(model: Model) -> Wiring:
    stages: list[Stage] = []
    numbers = count()
    parts = model.parts()

    def add(label: str, equations: Equations, names: Mapping[str, str], **streams: int) -> Stage:
        inputs = {name: streams[name] for name in equations.inputs}
        outputs = {name: next(numbers) for name in equations.outputs}
        stages.append(Stage(label, equations, names, inputs, outputs))
        return stages[-1]

    def follow(path: Path, inflow: int, demand: int) -> tuple[int, int]:
        for _ in path:
            item, label, names = next(parts)
            if item.element in SIGNS:
                left, right = (follow(branch, inflow, demand)[0] for branch in item.branches)
                stage = add(label, item.equations, names, inflow=inflow, left=left, right=right)
                inflow = stage.outputs["outflow"]
                continue
            stage = add(label, item.equations, names, inflow=inflow, demand=demand)
            demand = stage.outputs.get("unmet_demand", demand)
            ends = [stage.outputs[name] for name in item.equations.outflows]
            for index, branch in enumerate(item.branches):
                ends[index], demand = follow(branch, ends[index], demand)
            inflow = ends[0]
            for end in ends[1:]:
                inflow = add("", resolve(_JOIN), {}, left=inflow, right=end).outputs["outflow"]
        return inflow, demand

    outlet, _ = follow(model.path, *add("", resolve(_WEATHER), {}).outputs.values())
    return Wiring(tuple(stages), outlet, next(numbers))
