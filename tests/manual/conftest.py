"""The files that the manual's examples take a reader to have, made from the example river."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import hydrobit as hb

BUCKET = """import csv, sys
storage, flows = 0, ["flow"]
for row in csv.DictReader(open(sys.argv[1] if sys.argv[1:] else "rain.csv")):
    storage = 0.9 * storage + 0.4 * float(row["precipitation"])
    flows.append(str(0.1 * storage))
open(sys.argv[2] if sys.argv[2:] else "model.csv", "w").write("\\n".join(flows))
"""


def tables(folder, river):
    weather, dates = river.drop(columns="discharge"), river.index
    for name in ("river", "catchment", "rain"):
        river.to_csv(folder / f"{name}.csv")
    for name in ("weather", "site"):
        weather.to_csv(folder / f"{name}.csv")
    weather.to_excel(folder / "weather.xlsx")
    river["discharge"].to_csv(folder / "gauge.csv")
    flows = {"observed": river["discharge"], "simulated": 1.1 * river["discharge"]}
    pd.DataFrame(flows).to_csv(folder / "flows.csv")
    numbered = np.c_[dates.year, dates.month, dates.day, river["discharge"]]
    np.savetxt(folder / "flow.dat", numbered, "%g")
    station = {"RH": river["precipitation"].mask(dates == dates[9], -1), "Q": 900}
    pd.DataFrame(station).to_csv(folder / "station.txt")
    long = river[["discharge", "temperature"]].set_axis(["flow", "heat"], axis=1) * 100
    long.melt(var_name="parameter", ignore_index=False).to_csv(folder / "long.csv")
    (folder / "catchments").mkdir()
    for name, start in (("upper", 0), ("middle", 1096), ("lower", 2192)):
        river[start : start + 1461].to_csv(folder / "catchments" / f"{name}.csv")


def later_days(folder, river):
    """What came after a fit that ends in 1987."""
    river["1988-01":"1988-02"].to_csv(folder / "today.csv")
    (folder / "members").mkdir()
    coming = river["1988-03-01":"1988-03-15"].drop(columns="discharge")
    for factor in (1, 2):
        member = coming.eval(f"precipitation = {factor} * precipitation")
        member.to_csv(folder / "members" / f"{factor}.csv")


def camels(folder, river):
    folder.mkdir()
    days = [(f"{date:%Y %m %d}", row) for date, row in river.iterrows()]
    head = "45\n300\n86400000\nYear Mnth Day Hr prcp(mm/day) tmax(C) tmin(C)\n"
    rows = (f"{d} 12 {r.precipitation} {r.temperature + 4} {r.temperature - 4}\n" for d, r in days)
    (folder / "01031500_lump_cida_forcing_leap.txt").write_text(head + "".join(rows))
    flows = (f"01031500 {day} {35.3 * row.discharge:.2f} A\n" for day, row in days)
    (folder / "01031500_streamflow_qc.txt").write_text("".join(flows))


def grids(folder, river):
    place = {"time": river.index.to_numpy(), "lat": [47.25, 47.5, 47.75], "lon": [9.5, 9.75, 10]}
    fields = {
        name: xr.DataArray(series.to_numpy()[:, None, None] + np.zeros((3, 3)), place, attrs=unit)
        for name, series, unit in (
            ("pr", river["precipitation"] / 86400, {"units": "kg m-2 s-1"}),
            ("tas", river["temperature"] + 273.15, {"units": "K"}),
        )
    }
    for name, field in fields.items():
        field.rename(name).to_netcdf(folder / f"{name}_day.nc")
    xr.Dataset(fields).to_netcdf(folder / "era5.nc")
    ring = [[9.6, 47.4], [9.72, 47.4], [9.72, 47.49], [9.6, 47.49], [9.6, 47.4]]
    (folder / "catchment.geojson").write_text(
        json.dumps({"type": "Polygon", "coordinates": [ring]})
    )


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    folder, river = tmp_path_factory.mktemp("reader"), hb.example().data
    for make in (tables, later_days, grids):
        make(folder, river)
    camels(folder / "CAMELS_US", river[:800])
    for name in ("bucket.py", "my_model.py"):
        (folder / name).write_text(BUCKET)
    hb.calibrate("GR4J", hb.example(), effort="quick", out=folder / "result")
    return folder


@pytest.fixture
def own_files(originals, tmp_path):
    return shutil.copytree(originals, tmp_path / "reader")
