"""A tree laid out as stages in running order, joined by streams."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from hydrobit.models.element import SEASONS, Element, Role
from hydrobit.models.elements.arithmetic import SIGNS
from hydrobit.models.equations import Equations, resolve
from hydrobit.models.model import Model
from hydrobit.models.tree import Chain, Part, walk

Stream = str | float | tuple[int, str]
"""An input by its name, a constant, or a stage's output by the stage's number and its name."""
_Parts = Iterator[tuple[Part, str, dict[str, str]]]

_JOIN = Element("join", Role.JUNCTION, "Adds two branches", "", {"outflow": "left + right"})
_WEIGH = Element(
    "weigh",
    Role.JUNCTION,
    "Adds a zone by its share of the area",
    "",
    {"outflow": "left + area * right"},
    inputs={"area": "-"},
)


@dataclass(frozen=True)
class Stage:
    element: Element
    equations: Equations
    inputs: Mapping[str, Stream]
    names: Mapping[str, str]
    """The model's name for each of the element's parameters."""
    part: str = ""
    """The label of its part. Stages that only connect others have none."""
    zone: int = 0
    area: float = 1.0
    """The share of the catchment that its fluxes and storages stand for."""

    @property
    def label(self) -> str:
        return f"{self.part}_zone{self.zone}" if self.zone else self.part


@dataclass(frozen=True)
class Wiring:
    stages: tuple[Stage, ...]
    outlet: Stream

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The series that a run reads, the seasons among them."""
        read = (stream for stage in self.stages for stream in stage.inputs.values())
        return tuple(dict.fromkeys(["precipitation", *(s for s in read if isinstance(s, str))]))

    @cached_property
    def weather(self) -> frozenset[str]:
        """The inputs that the data must hold."""
        return frozenset(self.inputs).difference(SEASONS)

    @cached_property
    def outputs(self) -> dict[str, Stream]:
        """Every series that a run can return: the discharge, and each flux and storage."""
        return {"discharge": self.outlet} | {
            f"{stage.label}_{name}": (number, name)
            for number, stage in enumerate(self.stages)
            for name in (*stage.equations.outputs, *stage.equations.details)
            if stage.part
        }

    @cached_property
    def totals(self) -> dict[str, dict[str, float]]:
        """For each total over the catchment, the outputs that add up to it, with their areas."""
        parts = [stage for stage in self.stages if stage.part]
        return {
            "discharge": {"discharge": 1},
            "swe": {
                f"{s.label}_{name}": s.area
                for s in parts
                for name in s.equations.storages
                if s.element.role is Role.SNOW and name not in s.element.sources
            },
            "evaporation": {
                f"{s.label}_evaporation": s.area
                for s in parts
                if "evaporation" in s.equations.losses
            },
            "ice": {
                f"{s.label}_{name}": s.area
                for s in parts
                for name in s.equations.storages
                if s.element.role is Role.SNOW and name in s.element.sources
            },
        }

    def giving(self, names: Sequence[str]) -> tuple[list[Stage], list[Stream]]:
        """The stages that give these outputs or totals, and the stream of each."""
        stages = list(self.stages)

        def total(areas: Mapping[str, float]) -> Stream:
            so_far: Stream = 0.0
            for name, area in areas.items():
                inputs = {"left": so_far, "right": self.outputs[name], "area": area}
                stages.append(Stage(_WEIGH, resolve(_WEIGH), inputs, {}))
                so_far = len(stages) - 1, "outflow"
            return so_far

        streams = [self.outputs[n] if n in self.outputs else total(self.totals[n]) for n in names]
        return stages, streams

    def is_stored(self, name: str) -> bool:
        """Whether this output or total is an amount of water, and not a flux."""
        return any(output in self.storages for output in self.totals.get(name, [name]))

    @cached_property
    def storages(self) -> dict[str, float]:
        """Each storage's least value."""
        return {
            f"{s.label}_{name}": -math.inf if name in s.element.signed else 0
            for s in self.stages
            for name in s.equations.storages
        }


def wire(model: Model) -> Wiring:
    """Demand passes through the parts in order, so together they never evaporate more."""
    return _wire(model.bare)


@lru_cache(maxsize=1024)
def _wire(model: Model) -> Wiring:
    stages: list[Stage] = []

    def add(stage: Stage) -> list[Stream]:
        stages.append(stage)
        return [(len(stages) - 1, name) for name in stage.equations.outflows]

    def connect(element: Element, names: Mapping[str, str], **streams: Stream) -> Stream:
        inputs = {name: streams.get(name, name) for name in resolve(element).inputs}
        return add(Stage(element, resolve(element), inputs, names))[0]

    def follow(
        chain: Chain, parts: _Parts, at: dict[str, Stream], zone: int = 0, area: float = 1
    ) -> Stream:
        """The chain's outflow. `at` holds the streams that arrive, and is left with the demand."""
        inflow = at["inflow"]
        for _ in chain:
            item, label, names = next(parts)
            at["inflow"] = inflow
            if item.zones:
                inflow = in_zones(item, names, [next(parts) for _ in walk(item.branches[0])], at)
                continue
            if item.element in SIGNS:
                sides = [follow(branch, parts, dict(at), zone, area) for branch in item.branches]
                at["left"], at["right"] = sides
            inputs = {name: at.get(name, name) for name in item.equations.inputs}
            ends = add(Stage(item.element, item.equations, inputs, names, label, zone, area))
            if "unmet_demand" in item.equations.outputs:
                at["demand"] = len(stages) - 1, "unmet_demand"
            for index, branch in enumerate(() if item.element in SIGNS else item.branches):
                at["inflow"] = ends[index]
                ends[index] = follow(branch, parts, at, zone, area)
            inflow = ends[0]
            for end in ends[1:]:
                inflow = connect(_JOIN, {}, left=inflow, right=end)
        return inflow

    def in_zones(
        item: Part,
        names: Mapping[str, str],
        parts: list[tuple[Part, str, dict[str, str]]],
        at: dict[str, Stream],
    ) -> Stream:
        """Each zone gets the same depth of water and demand, and a temperature of its own."""
        shares = [zone.area / sum(zone.area for zone in item.zones) for zone in item.zones]
        mean = sum(share * zone.height for share, zone in zip(shares, item.zones, strict=True))
        outflow: Stream = 0.0
        demand: Stream = 0.0
        for number, (share, zone) in enumerate(zip(shares, item.zones, strict=True), 1):
            own = at | {"temperature": connect(item.element, names, rise=zone.height - mean)}
            end = follow(item.branches[0], iter(parts), own, number, share)
            outflow = connect(_WEIGH, {}, left=outflow, right=end, area=share)
            if own["demand"] != at["demand"]:
                demand = connect(_WEIGH, {}, left=demand, right=own["demand"], area=share)
        at["demand"] = demand or at["demand"]
        return outflow

    outlet = follow(model.chain, model.parts(), {"inflow": "precipitation", "demand": "pet"})
    return Wiring(tuple(stages), outlet)
