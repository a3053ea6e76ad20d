"""The field's formats: made-up files, and real ones against totals from plain Python."""

import csv
import shutil

import numpy as np
import pytest

import hydrobit as hb
from hydrobit.records import catchments

CUBIC_FOOT = 0.028316846592
US_FORCING = (
    "  45.00\n 300.00\n 86400000\n"
    "Year Mnth Day Hr\tDayl(s)\tPRCP(mm/day)\tSRAD(W/m2)\tSWE(mm)\tTmax(C)\tTmin(C)\tVp(Pa)\n"
    "1980 01 01 12\t31101.65\t4.00\t176.19\t0.00\t3.00\t-1.00\t213.05\n"
    "1980 01 02 12\t31104.01\t2.00\t165.06\t0.00\t5.00\t1.00\t260.00\n"
)
US_FLOW = "01234567 1980 01 01   100.00 A:e\n01234567 1980 01 02  -999.00 M\n"
CARAVAN = (
    "date,temperature_2m_mean,temperature_2m_max,total_precipitation_sum,"
    "potential_evaporation_sum_ERA5_LAND,potential_evaporation_sum_FAO_PENMAN_MONTEITH,streamflow\n"
    "2000-01-01,1,9,4,9,1,0.5\n2000-01-02,3,9,2,9,2,\n"
)
GRDC = (
    "# Title: GRDC STATION DATA FILE\n# Latitude (DD):   45.0\n# Longitude (DD):  9.0\n"
    "# Catchment area (km²):   86.4\n# Unit of measure:  m³/s\n# DATA\n"
)
WEATHER = {"precipitation": [4, 2], "temperature": [1, 3]}
SAMPLES = {
    "old_grdc.day": (
        GRDC + "YYYY-MM-DD;hh:mm; Original; Calculated; Flag\n"
        "1950-01-01;--:--;  1.000;  -999.000; -999\n1950-01-02;--:--;  9.000;  2.000; 1\n"
        "1950-01-03;--:--;  -999.000;  -999.000; -999\n",
        {"discharge": [1, 2, np.nan]},
    ),
    "1_Q_Day.Cmd.txt": (
        GRDC + "YYYY-MM-DD;hh:mm; Value\n1950-01-01;--:--;  1.500\n1950-01-02;--:--; -999.000\n",
        {"discharge": [1.5, np.nan]},
    ),
    "daily.rdb": (
        "# USGS\nagency_cd\tsite_no\tdatetime\t7_00065_00003\t8_00060_00003\t8_00060_00003_cd\n"
        "5s\t15s\t20d\t14n\t14n\t10s\n"
        "USGS\t01\t2012-01-01\t3.1\t100\tA\nUSGS\t01\t2012-01-02\t3.2\tIce\tP\n",
        {"discharge": [100 * CUBIC_FOOT, np.nan]},
    ),
    "instant.rdb": (
        "agency_cd\tsite_no\tdatetime\ttz_cd\t8_00060\t8_00060_cd\n5s\t15s\t20d\t6s\t14n\t10s\n"
        "USGS\t01\t2021-11-07 01:00\tEDT\t24\tA\nUSGS\t01\t2021-11-07 01:00\tEST\t48\tA\n",
        {"discharge": [CUBIC_FOOT, 2 * CUBIC_FOOT]},
    ),
    "01234567.dly": (
        "1948 930    4.0000    0.6000    0.2500    3.0000   -1.0000\n"
        "194810 1    2.0000    0.5000  -99.0000    5.0000    1.0000\n",
        WEATHER | {"pet": [0.6, 0.5], "discharge": [0.25, np.nan], "tmin": [-1, 1], "tmax": [3, 5]},
    ),
    "camels_01234567.csv": (CARAVAN, WEATHER | {"pet": [1, 2], "discharge": [0.5, np.nan]}),
    "CAMELS_GB_hydromet_timeseries_1001_19701001-20150930.csv": (
        "date,precipitation,pet,temperature,discharge_spec,discharge_vol,peti,humidity\n"
        "1970-10-01,4,1,1,NaN,NaN,7,6\n1970-10-02,2,2,3,0.5,30,7,6\n",
        WEATHER | {"pet": [1, 2], "discharge": [np.nan, 0.5]},
    ),
    "CAMELS_CH_obs_based_1.csv": (
        "date;discharge_vol(m3/s);discharge_spec(mm/d);precipitation(mm/d);temperature_min(°C);"
        "temperature_mean(°C)\n1981-01-01;9;1;4;0;1\n1981-01-02;9;2;2;0;3\n",
        WEATHER | {"discharge": [1, 2]},
    ),
    "PTQ.txt": (
        "Example brook\nDate, Prec., Temp, Qobs\n810101, 4, 1, 0.5\n810102, 2, 3, -9999\n",
        WEATHER | {"discharge": [0.5, np.nan]},
    ),
    "ptq.dat": ("Brook\n19810101 4 1 0.5\n19810102 2 3 1\n", WEATHER | {"discharge": [0.5, 1]}),
}


def assert_values(record, expected):
    for variable, values in expected.items():
        np.testing.assert_allclose(record.data[variable], values, rtol=1e-12)


@pytest.mark.parametrize("name", SAMPLES)
def test_formats_need_no_flag(save, name):
    text, expected = SAMPLES[name]
    record = hb.read(save(text, name, "latin-1"), area=86.4 if "rdb" in name else None)
    assert set(record.data) == set(expected)
    assert_values(record, expected)


def test_hbv_light_takes_the_evaporation_beside_it(save):
    ptq = save("Brook\nDate P T Q\n20040228 4 1 1\n20040229 2 3 1\n20040301 2 3 1\n", "ptq.txt")
    save("Mean evaporation\n" + "".join(f"{day / 100}\n" for day in range(1, 366)), "EVAP.txt")
    assert hb.read(ptq).pet.tolist() == hb.read(ptq.parent).pet.tolist() == [0.59, 0.59, 0.6]
    save("EVAP\n0\n1\n3\n" + "0\n" * 9, "EVAP.txt")
    np.testing.assert_allclose(hb.read(ptq).pet, 2, atol=0.2)  # Halfway from February to March.


def assert_travels(found, folder):
    """Copies of the listed files, with the listed options, give the same record."""
    for name, (files, options) in found.items():
        (folder / name).mkdir(parents=True)
        copies = [shutil.copy(file, folder / name) for file in files]
        here, there = hb.read(*files, **options), hb.read(*copies, **options)
        assert (here.digest, here.area, here.name) == (there.digest, there.area, there.name)


def test_a_camels_us_tree(save, tmp_path, tmp_path_factory):
    for gauge in ("01234567", "07654321"):
        save(US_FORCING, f"basin_mean_forcing/daymet/01/{gauge}_lump_cida_forcing_leap.txt")
        wetter = US_FORCING.replace("\t4.00", "\t8.00")
        save(wetter, f"basin_mean_forcing/nldas/01/{gauge}_lump_nldas_forcing_leap.txt")
        save(US_FLOW, f"usgs_streamflow/01/{gauge}_streamflow_qc.txt")
    record = hb.read(tmp_path, gauge=1234567)
    assert (record.name, record.area, record.latitude) == ("01234567", 86.4, 45)
    assert_values(record, WEATHER | {"discharge": [100 * CUBIC_FOOT, np.nan]})
    assert hb.read(tmp_path, gauge="01234567", forcing="nldas").precipitation.iloc[0] == 8
    for gauge in (None, "5"):
        with pytest.raises(hb.InputError, match=r"`gauge`.*01234567, 07654321"):
            hb.read(tmp_path, gauge=gauge)
    assert_travels(catchments(tmp_path), tmp_path_factory.mktemp("elsewhere"))


def test_a_caravan_tree(save, tmp_path, tmp_path_factory):
    path = save(CARAVAN, "timeseries/csv/camels/camels_01.csv")
    save("Read me", "README.txt")
    attributes = 'gauge_id,gauge_name,gauge_lat,area\ncamels_01,"Brook, upper",45.5,12.5\n'
    save(attributes, "attributes/camels/attributes_other_camels.csv")
    assert catchments(tmp_path) == {"camels_01": ((path,), {"area": 12.5, "latitude": 45.5})}
    assert (hb.read(path).area, hb.read(path, area=3).area) == (12.5, 3)
    assert_travels(catchments(tmp_path), tmp_path_factory.mktemp("elsewhere"))


def test_a_folder_and_a_manifest(save, tmp_path):
    a, b = save("not read", "in/a.csv"), save("not read", "in/b.txt")
    save("", "in/README.txt"), save("", "in/.hidden.csv")
    assert catchments(tmp_path / "in") == {"a": ((a,), {}), "b": ((b,), {})}
    text = "File;Area (km²);Latitude;discharge_unit\nin/a.csv;12,5;47;l/s\nin/b.txt;;;\n"
    assert catchments(save(text, "list.csv", "latin-1")) == {
        "a": ((a,), {"area": 12.5, "latitude": 47, "discharge_unit": "l/s"}),
        "b": ((b,), {}),
    }
    assert catchments(save("name,file\nx,in/a.csv\nx,in/b.txt\n")) == {"x": ((a, b), {})}
    for text in (
        "name,file\n../x,a.csv\n",
        "file\na.csv\nin/a.csv\n",
        "file,area\na,x\n",
        "a\n",
        "",
    ):
        with pytest.raises(hb.InputError):
            catchments(save(text))


def cells(path, place, skip, separator=None):
    """A column's numbers, read without the product or pandas."""
    lines = path.read_text().splitlines()[skip:]
    if isinstance(place, str):
        return np.array([float(row[place] or "nan") for row in csv.DictReader(lines)])
    if isinstance(place, slice):
        return np.array([float(line[place]) for line in lines])
    return np.array([float(line.split(separator)[place]) for line in lines])


def assert_totals(record, start, **expected):
    assert str(record.dates[0].date()) == start
    for variable, values in expected.items():
        values = np.where(values <= -99, np.nan, values)
        assert record.data[variable].sum() == pytest.approx(np.nansum(values), rel=1e-9)
        np.testing.assert_allclose(record.data[variable], values, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("gauge", ["01031500", "01414500", "08171300", "11264500"])
def test_real_camels_us(data, gauge):
    forcing, flow = sorted(data.glob(f"native/**/{gauge}_*"), key=lambda path: path.name)
    record = hb.read(forcing, flow)
    area = float(forcing.read_text().split()[2])
    rain, flows = cells(forcing, 5, 4), cells(flow, 4, 0)
    flows = np.where(flows < 0, np.nan, flows)[: len(rain)] * CUBIC_FOOT * 86400 * 1000 / area
    temperature = (cells(forcing, 8, 4) + cells(forcing, 9, 4)) / 2
    assert_totals(
        record, "1980-01-01", precipitation=rain, temperature=temperature, discharge=flows
    )
    folder = data / "native" / forcing.relative_to(data / "native").parts[0]
    assert hb.read(folder, gauge=gauge).digest == record.digest
    for plain in data.glob(f"catchments/us_{gauge}.csv"):
        # Latent heat changes by 2% from 0 to 20 °C, which not every implementation follows.
        assert record.pet.sum() == pytest.approx(cells(plain, "pet", 0).sum(), rel=0.02)


@pytest.mark.parametrize(
    ("name", "start", "places"),
    [
        ("typed/33029_daily.csv", "1999-01-01", (2, 3, 4, 1)),
        ("camels_ch/CAMELS_CH_obs_based_2112.csv", "1981-01-01", (4, None, 6, 2)),
        ("camels_de/CAMELS_DE_hydromet_timeseries_DE110000.csv", "1994-01-01", (4, None, 19, 2)),
    ],
)
def test_real_tables_in_mm(data, name, start, places):
    path = data / "native" / name
    variables = zip(("precipitation", "pet", "temperature", "discharge"), places, strict=True)
    record = hb.read(path)
    assert_totals(record, start, **{v: cells(path, at, 1, ",") for v, at in variables if at})
    assert (record.area, record.latitude) == ((763.07, 47.925507) if "DE" in name else (None, None))


def test_real_caravan(data):
    import netCDF4

    names = {
        "precipitation": "total_precipitation_sum",
        "pet": "potential_evaporation_sum",
        "temperature": "temperature_2m_mean",
        "discharge": "streamflow",
    }
    path = data / "native/caravan/camelsch_4001.csv"
    values = {variable: cells(path, name, 0) for variable, name in names.items()}
    assert_totals(hb.read(path), "2000-01-01", **values | {"pet": values["pet"].clip(0)})
    with netCDF4.Dataset(path := data / "native/caravan/camelsaus_102101A.nc") as file:
        values = {v: file[name][:].astype(float).filled(np.nan) for v, name in names.items()}
    assert_totals(record := hb.read(path), "1981-01-02", **values)
    assert "radiation limit" in record.warnings[0]


def test_real_mopex_and_hbv_light(data):
    path = data / "native/mopex/06225500.dly"
    rain, pet, flow, high, low = (cells(path, slice(at, at + 10), 0) for at in range(8, 58, 10))
    values = {"precipitation": rain, "pet": pet, "discharge": flow, "temperature": (high + low) / 2}
    assert_totals(hb.read(path), "1948-01-01", **values)
    folder = data / "native/hbv_light"
    rain, temperature, flow = (cells(folder / "ptq.txt", place, 1) for place in (1, 2, 3))
    for record in (hb.read(folder), hb.read(folder / "ptq.txt"), hb.read(*folder.iterdir())):
        assert_totals(
            record, "1970-10-01", precipitation=rain, temperature=temperature, discharge=flow
        )
        np.testing.assert_allclose(record.pet["1971"], cells(folder / "evap.txt", 0, 1))


def test_real_volumes(data):
    path = data / "native/typed/hymod_input.csv"
    rain, pet, litres = (cells(path, place, 1, ";") for place in (1, 2, 3))
    values = {"precipitation": rain, "pet": pet, "discharge": litres * 86400 / 1.783e6}
    assert_totals(hb.read(path, area=1.783), "2012-01-01", **values)
    path = data / "native/usgs_rdb/RDB1Example.txt"
    flow = cells(path, 3, 24) * CUBIC_FOOT * 86.4 / 536
    assert_totals(hb.read(path, area=536), "2012-09-01", discharge=flow)
    path = data / "native/grdc/test_file_grdc_Q_Day.Cmd.txt"
    flow = cells(path, 2, -33, ";") * 86.4 / 123465
    assert_totals(hb.read(path), "1942-12-30", discharge=flow)


def test_real_plain_catchments_raise_no_doubt(data):
    found = catchments(data / "catchments")
    assert len(found) == 60
    assert [warning for files, _ in found.values() for warning in hb.read(*files).warnings] == []
