"""The paths that water takes through a model: how much takes each, and how fast it responds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hydrobit.engine.inputs import Array
from hydrobit.models.element import Role
from hydrobit.models.elements.arithmetic import SIGNS
from hydrobit.models.model import Model
from hydrobit.models.tree import Chain, walk


@dataclass(frozen=True)
class FlowPath:
    parts: tuple[str, ...]
    """The labels of the parts that hold water between the soil and the outlet."""
    share: float
    """Of all the flow."""
    dry_share: float
    """Of the flow in the driest fifth of the time."""
    days: float
    """The sum of its parts' response times."""


def paths(model: Model, details: pd.DataFrame, step_days: float) -> list[FlowPath]:
    """The paths of a detailed run, the fastest first. A formula of sums or zones has none.

    A part's response time is the water that it holds over the flow that it gives, both above
    their least values. That is exact for a linear store, and leaves out water that never drains.
    """
    if any(item.element in SIGNS or item.zones for item in walk(model.chain)):
        return []
    flow = details["simulated"]
    dry = (flow <= flow.quantile(0.2)).to_numpy()

    def means(column: str) -> Array:
        values = details[column].to_numpy()
        return np.array([values.mean(), values[dry].mean()])

    def follow(chain: Chain, labels: Iterator[str], out: Array) -> tuple[list[FlowPath], Array]:
        """The ways along a chain, and the means of what leaves it."""
        ways = [FlowPath((), 1, 1, 0)]
        for item in chain:
            label, further = next(labels), []
            outflows = [f"{label}_{name}" for name in item.equations.outflows]
            if item.element.role >= Role.ROUTING and item.equations.storages:
                held = details.filter([f"{label}_{name}" for name in item.equations.storages])
                days = _response(held.sum(axis=1), details[outflows].sum(axis=1)) * step_days
                ways = [replace(w, parts=(*w.parts, label), days=w.days + days) for w in ways]
            branches = zip(item.branches or [()], outflows, strict=True)
            ends = [follow(branch, labels, means(name)) for branch, name in branches]
            out = np.sum([end for _, end in ends], axis=0)
            for inner, end in ends:
                share, dry_share = np.divide(end, out, out=np.zeros(2), where=out > 0)
                further += [_joined(a, b, share, dry_share) for a in ways for b in inner]
            ways = further
        return ways, out

    found: dict[tuple[str, ...], FlowPath] = {}
    for way in follow(model.chain, (label for _, label, _ in model.parts()), np.ones(2))[0]:
        same = found.get(way.parts, FlowPath(way.parts, 0, 0, way.days))
        found[way.parts] = replace(
            way, share=way.share + same.share, dry_share=way.dry_share + same.dry_share
        )
    return sorted(found.values(), key=lambda way: way.days)


def _response(held: "pd.Series[float]", given: "pd.Series[float]") -> float:
    above = given.mean() - given.min()
    return float((held.mean() - held.min()) / above) if above > 0 else 0


def _joined(upper: FlowPath, lower: FlowPath, share: float, dry_share: float) -> FlowPath:
    return FlowPath(
        upper.parts + lower.parts,
        upper.share * lower.share * share,
        upper.dry_share * lower.dry_share * dry_share,
        upper.days + lower.days,
    )
