"""A grid's mean over a catchment's outline, or its cell at a point."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hydrobit.errors import InputError, optional
from hydrobit.records.formats.names import bare
from hydrobit.records.formats.table import Floats, Table
from hydrobit.records.options import Options

BLOCK_VALUES = 4_000_000  # Read at a time, so that the memory does not grow with the grid.
_DEGREES = "EPSG:4326"
_AXES = {
    "latitude": ("lat", "latitude", "nav_lat", "xlat", "degrees_north"),
    "longitude": ("lon", "longitude", "nav_lon", "xlong", "degrees_east"),
    "y": ("y", "rlat", "projection_y_coordinate", "grid_latitude"),
    "x": ("x", "rlon", "projection_x_coordinate", "grid_longitude"),
}


@dataclass(frozen=True, eq=False)
class Cells:
    """A window of a grid, by dimension, and the share of the catchment in each of its cells."""

    window: dict[str, slice]
    weights: Floats

    def mean(self, variable: Any, along: str, table: Table) -> Floats:
        """Cells without a value, as over the sea, are left out while they are under half."""
        inside = self.weights > 0
        weights, part = self.weights[inside], variable.variable.isel(self.window)
        steps = max(1, BLOCK_VALUES // self.weights.size)
        means, shares = np.empty((2, variable.sizes[along]))
        for start in range(0, len(means), steps):
            block = slice(start, start + steps)
            loaded = part.isel({along: block}).compute().transpose(along, *self.window)
            values = loaded.to_numpy()[:, inside]
            known = np.isfinite(values) & ~np.isin(values, (-999, -9999))
            shares[block] = known @ weights
            means[block] = np.where(known, values, 0) @ weights
        enough = shares >= 0.5
        if (least := shares.min(where=enough, initial=1)) < 0.99:
            table.warnings.append(
                f"{table.source}: {variable.name!r} has no value in up to {1 - least:.0%} of the "
                "outline. The mean is that of the rest."
            )
        return np.asarray(means / np.where(enough, shares, np.nan))


def _coordinate(data: Any, axis: str) -> Any:
    for name, variable in data.variables.items():
        said = str(name).lower(), variable.attrs.get("standard_name"), variable.attrs.get("units")
        if variable.ndim and set(map(str, said)) & set(_AXES[axis]):
            return variable
    return None


def is_spatial(data: Any, dimension: str) -> bool:
    """Stations have a latitude too, but on the same dimension as their longitude."""
    for pair in (("latitude", "longitude"), ("y", "x")):
        found = [one for axis in pair if (one := _coordinate(data, axis)) is not None]
        dimensions = {name for one in found for name in one.dims}
        if dimension in dimensions and len(dimensions) > 1:
            return True
    return any(dimension.lower() in names for names in _AXES.values())


def read_outline(options: Options) -> tuple[Any, float]:
    """The outline in degrees of longitude and latitude, and its area in km²."""
    shapely, pyproj = optional("shapely", "formats"), optional("pyproj", "formats")
    pyogrio = optional("pyogrio", "formats")
    if not (path := Path(options["outline"] or "").expanduser()).is_file():
        raise InputError(f"Cannot read the outline {path}. Check the path.")
    try:
        about, _, shapes, fields = pyogrio.raw.read(path, force_2d=True)
    except RuntimeError as error:
        raise InputError(
            f"{path} is no outline. Give GeoJSON, a shapefile or a GeoPackage."
        ) from error
    shapes = shapely.make_valid(shapely.from_wkb([] if shapes is None else shapes))
    chosen = polygons = shapely.area(shapes) > 0
    if polygons.sum() > 1:
        gauge = bare(str(options.get("gauge")))
        chosen = polygons & np.any([[bare(str(v)) == gauge for v in one] for one in fields], axis=0)
    if not chosen.any():
        names = ", ".join(repr(str(one)) for field in fields[:1] for one in field[:5])
        remedy = (
            f"Choose with --gauge from {names}, or save" if polygons.any() and names else "Save"
        )
        raise InputError(f"{path} holds {polygons.sum()} polygons. {remedy} the catchment's alone.")
    outline = _moved(shapely.union_all(shapes[chosen]), about["crs"] or _DEGREES, _DEGREES)
    if not (np.abs(outline.bounds) <= (360, 90, 360, 90)).all():
        raise InputError(
            f"{path} is not in degrees and does not say what it is in. Keep a shapefile's .prj "
            "beside it, and save GeoJSON in longitude and latitude."
        )
    fine = shapely.orient_polygons(outline.segmentize(0.01))
    return outline, pyproj.Geod(ellps="WGS84").geometry_area_perimeter(fine)[0] / 1e6


def _moved(shapes: Any, source: Any, target: Any) -> Any:
    shapely, pyproj = optional("shapely", "formats"), optional("pyproj", "formats")
    move = pyproj.Transformer.from_crs(source, target, always_xy=True).transform
    return shapely.transform(shapes, move, interleaved=False)


def _edges(centres: Floats, axis: int = 0) -> Floats:
    padded = np.moveaxis(np.asarray(centres, float), axis, 0)
    padded = np.concatenate([2 * padded[:1] - padded[1:2], padded, 2 * padded[-1:] - padded[-2:-1]])
    return np.asarray(np.moveaxis((padded[1:] + padded[:-1]) / 2, 0, axis))


def _line_edges(data: Any, axis: Any) -> Floats:
    scale = 1000 if axis.attrs.get("units") == "km" else 1
    if axis.attrs.get("bounds") not in data.variables:
        return _edges(scale * axis.to_numpy())
    edges = np.unique(np.sort(data[axis.attrs["bounds"]].to_numpy(), axis=1)[:, 0])
    edges = np.append(edges, data[axis.attrs["bounds"]].to_numpy().max())
    return np.asarray(scale * edges[:: 1 if axis[-1] > axis[0] else -1], float)


def _corners(data: Any, name: str, source: str) -> tuple[tuple[str, ...], Floats, Floats, Any]:
    """The grid's dimensions, the x and y of its cells' corners, and their reference system."""
    y, x, system = _coordinate(data, "latitude"), _coordinate(data, "longitude"), _DEGREES
    mapping = data[name].attrs.get("grid_mapping") or data[name].encoding.get("grid_mapping")
    if y is None or x is None or y.ndim > 1:
        native = _coordinate(data, "y"), _coordinate(data, "x")
        if mapping in data.variables and all(axis is not None for axis in native):
            (y, x), system = native, optional("pyproj", "formats").CRS.from_cf(data[mapping].attrs)
    if y is None or x is None or len({*y.dims, *x.dims}) != 2:
        raise InputError(
            f"{source} does not say where its cells lie. It needs latitude and longitude, or x and "
            "y with a grid_mapping, with at least two cells each way."
        )
    if y.ndim == 1:
        xs, ys = np.broadcast_arrays(_line_edges(data, x), _line_edges(data, y)[:, None])
        return (*y.dims, *x.dims), xs, ys, system
    xs, ys = np.unwrap(np.unwrap(x.to_numpy(), period=360), period=360, axis=0), y.to_numpy()
    return y.dims, _edges(_edges(xs), 1), _edges(_edges(ys), 1), system


def cells_of(data: Any, name: str, table: Table, options: Options) -> Cells | None:
    """The cells of a variable that the options ask for, weighted by the area that they share."""
    asked = options.keys() & {"outline", "point"}
    if not asked or not any(is_spatial(data, dimension) for dimension in data[name].dims):
        return None
    shapely, pyproj = optional("shapely", "formats"), optional("pyproj", "formats")
    if "point" in options:
        place = shapely.Point(options["point"][::-1])
    else:  # A line that is straight in degrees is bent in a projection.
        place = read_outline(options)[0].segmentize(0.01)
    dimensions, xs, ys, system = _corners(data, name, table.source)
    # Lambert's azimuthal projection keeps areas, on the ellipsoid.
    level = pyproj.CRS(proj="laea", lon_0=place.centroid.x, lat_0=place.centroid.y, datum="WGS84")
    whole, place = _moved(place, _DEGREES, level).area, _moved(place, _DEGREES, system)
    # Longitudes may count from -180 or from 0, and a catchment may lie across either seam.
    turns = (0, 360, -360) if pyproj.CRS(system).is_geographic else (0,)
    places = [
        shapely.transform(place, lambda xy, turn=turn: xy + np.array([turn, 0])) for turn in turns
    ]
    # Only the rows that reach the place are searched, since a grid may have a billion cells.
    low, high = ys.min(axis=1), ys.max(axis=1)
    reach = np.maximum(high[1:], high[:-1]) >= place.bounds[1]
    band = np.flatnonzero(reach & (np.minimum(low[1:], low[:-1]) <= place.bounds[3]))
    top, bottom = (band[0], band[-1]) if len(band) else (0, 0)
    xs, ys = xs[top : bottom + 2], ys[top : bottom + 2]
    ring = [np.s_[:-1, :-1], np.s_[:-1, 1:], np.s_[1:, 1:], np.s_[1:, :-1]]
    near = np.zeros_like(xs[ring[0]], bool)
    for west, south, east, north in shapely.bounds(places):
        sides = xs >= west, xs <= east, ys >= south, ys <= north
        near |= np.all(
            [np.any([side[corner] for corner in ring], axis=0) for side in sides], axis=0
        )
    rows, columns = np.nonzero(near)
    corners = [np.stack([xs[at][rows, columns], ys[at][rows, columns]], axis=-1) for at in ring]
    cells, place = shapely.polygons(np.stack(corners, axis=1)), shapely.union_all(places)
    shapely.prepare(place)
    if "point" in options:
        areas = np.zeros(len(cells))
        areas[np.flatnonzero(shapely.intersects(place, cells))[:1]] = whole = 1
    else:
        shared = shapely.intersects(place, cells)
        cut = shared & ~shapely.contains_properly(place, cells)
        cells[cut] = shapely.intersection(cells[cut], place)
        areas = shapely.area(_moved(cells, system, level)) * shared
    if not areas.sum() > 0.99 * whole:
        raise InputError(
            f"{table.source} covers {areas.sum() / whole:.0%} of the --{min(asked)}. Give a grid "
            "that covers it, and check that latitude and longitude are not swapped."
        )
    rows, columns, areas = top + rows[areas > 0], columns[areas > 0], areas[areas > 0]
    weights = np.zeros((np.ptp(rows) + 1, np.ptp(columns) + 1))
    weights[rows - rows.min(), columns - columns.min()] = areas / areas.sum()
    window = [slice(int(along.min()), int(along.max()) + 1) for along in (rows, columns)]
    return Cells(dict(zip(dimensions, window, strict=True)), weights)
