"""Gaps, units and time axes that have misled users of other tools."""

import json
import math

import numpy as np
import pandas as pd
import pytest

import hydrobit as hb
from hydrobit.records import describe, read_columns


def series(start, step, **columns):
    length = len(next(iter(columns.values())))
    return pd.DataFrame(columns, pd.date_range(start, periods=length, freq=step, name="date"))


@pytest.mark.parametrize("gap", ["-999", "-9999", "-99", "NA", "nan", ""])
def test_a_gap_in_discharge_is_left_out_of_the_score(save, gap):
    rows = zip(range(1, 5), [1, 2, gap, 4], [1, 2, 99, 5], strict=True)
    path = save("date,Q,simulated\n" + "".join(f"2001-01-0{d},{q},{s}\n" for d, q, s in rows))
    simulated = read_columns(path, ["simulated"]).simulated
    scores = hb.score(observed=hb.read(path).discharge, simulated=simulated)
    assert (scores["n"], scores["nse"]) == (3, pytest.approx(0.785714, abs=1e-6))


@pytest.mark.parametrize("variable", ["precipitation", "pet", "discharge"])
def test_other_negative_values_are_refused(clean, save, command, variable):
    clean.loc["2003-12-28", variable] = -7.5
    done = command("inspect", path := save(clean))
    assert done.status == 2
    assert f"{path}, row 5, column '{variable}': '-7.5'" in done.err
    assert np.isnan(hb.read(path, missing="-7.5", fill=True).data[variable]).sum() == (
        2 if variable == "discharge" else 0
    )


def test_missing_rain_is_refused_or_filled_and_counted(clean):
    absent = clean.drop(pd.Timestamp("2004-01-05"))
    for frame in (absent, absent.reindex(clean.index)):
        with pytest.raises(hb.InputError, match=r"precipitation.*2004-01-05.*`fill`"):
            hb.read(frame)
    record = hb.read(absent, fill=True)
    assert record.filled == {"precipitation": 1, "pet": 1, "temperature": 1}
    rain, pet, _, flow = record.data.loc["2004-01-05"]
    assert (rain, np.isnan(flow)) == (0, True)
    assert pet == pytest.approx((clean.pet["2004-01-04"] + clean.pet["2004-01-06"]) / 2)
    assert len(hb.read(absent, period="2004-01-06:2004-01-31")) == 26


@pytest.mark.parametrize(
    ("variable", "value", "cause", "unit", "converted"),
    [
        ("temperature", 283.15, "kelvin", "K", 10),
        ("temperature", 68, "Fahrenheit", "°F", 20),
        ("precipitation", 0.005, "metres", "m", 5),
        ("precipitation", 1 / 86400, "kg/m2/s", "kg m-2 s-1", 1),
    ],
)
def test_foreign_units_are_converted_or_named(clean, variable, value, cause, unit, converted):
    frame = clean.assign(**{variable: value})
    with pytest.raises(hb.InputError, match=f"'{variable}'.*{cause}"):
        hb.read(frame)
    dataset = frame.to_xarray()
    dataset[variable].attrs["units"] = unit
    for record in (
        hb.read(frame, **{f"{variable}_unit": unit}),
        hb.read(frame.rename(columns={variable: f"{variable} [{unit}]"})),
        hb.read(dataset),
    ):
        np.testing.assert_allclose(record.data[variable], converted)


def test_downward_pet_is_named(clean):
    with pytest.raises(hb.InputError, match=r"'pet'.*negative.*sign"):
        hb.read(clean.assign(pet=-3))


@pytest.mark.parametrize(
    ("unit", "value"),
    [
        *[(unit, 1) for unit in ("m3/s", "m³/s", "m^3 s^-1", "m³ s⁻¹", "cumecs", "mm/day")],
        *[("l/s", 1000), ("ls-1", 1000), ("ft3/s", 35.3146667), ("cfs", 35.3146667)],
        *[("ML/day", 86.4), ("l/s/km2", 1000 / 86.4), ("mm/h", 1 / 24), ("in", 1 / 25.4)],
        *[("inches", 1 / 25.4), ("m3s", 1), ("litres per second", 1000), ("mm/15min", 1 / 96)],
    ],
)
def test_a_cubic_metre_a_second_over_86_4_km2(clean, unit, value):
    frame = clean.assign(discharge=value)
    np.testing.assert_allclose(hb.read(frame, discharge_unit=unit, area=86.4).discharge, 1)
    frame = frame.rename(columns={"discharge": f"Q ({unit})"})
    np.testing.assert_allclose(hb.read(frame, area=86.4).discharge, 1)


def test_area_is_needed_and_must_be_possible(clean):
    frame = clean.assign(discharge=1)
    with pytest.raises(hb.InputError, match="`area`"):
        hb.read(frame, discharge_unit="m3/s")
    for area in (86.4e6, 2e6):
        with pytest.raises(hb.InputError, match=r"(?=.*runoff ratio).*impossible"):
            hb.read(frame, discharge_unit="m3/s", area=area)


@pytest.mark.parametrize(("ratio", "refused"), [(0.0019, 1), (0.0021, 0), (1.49, 0), (1.51, 1)])
def test_discharge_without_a_unit_needs_a_likely_runoff_ratio(clean, ratio, refused):
    frame = clean.assign(discharge=ratio * clean.precipitation.mean())
    if refused:
        with pytest.raises(hb.InputError, match=r"runoff ratio.*`discharge_unit`"):
            hb.read(frame)
    found = hb.inspect(frame, discharge_unit="mm" if refused else None)
    assert found["runoff_ratio"] == pytest.approx(ratio)
    assert any("runoff ratio" in warning for warning in found["warnings"]) == refused


def test_rows_never_shift(clean):
    shuffled = pd.concat([clean, clean[3:5]]).sample(frac=1, random_state=1)
    assert hb.read(shuffled).data.equals(clean)
    weather, flow = clean.drop(columns="discharge"), clean[["discharge"]]
    assert hb.read(flow.dropna(), weather).data.equals(clean)
    assert hb.read(clean[40:], clean[:45]).data.equals(clean)
    with pytest.raises(hb.InputError, match=r"row 76.*conflicts.*2003-12-28"):
        hb.read(pd.concat([clean, clean[3:4] + 1]))
    with pytest.raises(hb.InputError, match=r"disagrees.*2003-12-28"):
        hb.read(clean, clean[3:5] + 1)


def test_the_autumn_clock_change(save):
    utc = series("2021-10-30 20:00Z", "h", precipitation=[1.0, 2, 3, 4, 5, 5, 7, 8])
    local = utc.tz_convert("Europe/Berlin")
    flow = utc.rename(columns={"precipitation": "discharge"})
    for source in (local, save(local)):
        record = hb.read(source, flow)
        assert record.step == pd.Timedelta(hours=1)
        assert record.precipitation.tolist() == record.discharge.tolist() == list(flow.discharge)
        assert str(record.dates[0]) == "2021-10-30 21:00:00"
    for frame in (local, local.cumsum()):
        with pytest.raises(hb.InputError, match="2021-10-31 02:00"):
            hb.read(save(frame.tz_localize(None)))


def test_days_are_joined_whatever_their_hour(clean):
    rain, pet = clean[["precipitation"]], clean[["pet"]]
    assert hb.read(rain, pet.shift(freq="9h")).data.equals(clean[["precipitation", "pet"]])
    summer = series("2021-03-20", "D", pet=np.arange(20.0) / 9).tz_localize("Europe/London")
    assert hb.read(summer).pet.to_dict() == summer.tz_localize(None).pet.to_dict()


def test_day_and_month_are_settled_by_the_whole_column(save):
    def days(count, form):
        frame = series("2001-02-01", "D", P=np.ones(count))
        return save(frame.to_csv(date_format=form))

    for form, order in (("%d/%m/%Y", "dmy"), ("%m/%d/%Y", "mdy")):
        assert str(hb.read(days(13, form)).dates[0].date()) == "2001-02-01"
        with pytest.raises(hb.InputError, match="`date_order`"):
            hb.read(days(12, form))
        assert str(hb.read(days(12, form), date_order=order).dates[-1].date()) == "2001-02-12"
    with pytest.raises(hb.InputError, match="not a date"):
        hb.read(save("date,P\n13/01/2001,1\n14/01/2001,1\n01/15/2001,1\n"))


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("date,time", "%d.%m.%Y,%H:%M"),
        ("year,month,day,hour,minute", "%Y,%m,%d,%H,%M"),
        ("year,doy,hhmm", "%Y,%j,%H%M"),
        ("date", "%Y%m%d%H%M"),
        ("date", "%Y%m%d %H%M"),
        ("date,hora", "%Y/%m/%d,%H%M UTC"),
        ("date", "%m/%d/%Y %I:%M %p"),
    ],
)
def test_times_of_day(save, header, form):
    dates = pd.date_range("1961-12-31 11:00", periods=60, freq="30min")
    record = hb.read(save(f"{header},P\n" + "".join(f"{day:{form}},1\n" for day in dates)))
    assert list(record.dates) == list(dates)


def test_finer_discharge_is_averaged_and_never_alters_the_weather():
    weather = series("2001-01-01", "D", P=[9.0, 9, 9, 9])
    flow = series("2000-12-31", "15min", Q=np.repeat([7.0, 1, 2, 3], 96))
    flow.iloc[96:144] = 3
    flow.iloc[200:205] = flow.iloc[300:340] = np.nan
    record = hb.read(flow, weather, discharge_unit="m3/s", area=86.4)
    np.testing.assert_allclose(record.discharge, [2, 2, np.nan, np.nan])
    assert record.precipitation.equals(hb.read(weather).precipitation)


def test_steps_of_different_length():
    rain = series("2001-01-01", "h", P=np.ones(48))
    daily = series("2001-01-01", "D", PET=[2.4, 4.8], T=[3.0, 5], Q=[6.0, 7])
    record = hb.read(rain, daily[["PET", "T"]])
    np.testing.assert_allclose(record.pet, np.repeat([0.1, 0.2], 24))
    np.testing.assert_allclose(record.temperature, np.repeat([3, 5], 24))
    with pytest.raises(hb.InputError, match="`step`"):
        hb.read(rain, daily)
    assert hb.read(rain, daily, step="1d").data.iloc[1].tolist() == [24, 4.8, 5, 7]


def test_oudin_pet_at_any_step():
    # FAO paper 56, example 8: 32.2 MJ/m² reach the atmosphere at 20° S on 3 September.
    expected = 32.2 * (20 + 5) / 100 / 2.454
    for step, count in (("D", 1), ("h", 24), ("5min", 288)):
        frame = series("2001-09-03", step, T=np.full(2 * count, 20.0))
        assert hb.read(frame, latitude=-20).pet[:count].sum() == pytest.approx(expected, rel=2e-3)
    record = hb.read(frame)
    assert record.pet is None
    assert "`latitude`" in record.warnings[0]
    polar = hb.read(series("2001-01-01", "D", T=np.full(365, 1.0)), latitude=80).pet
    assert polar.iloc[0] == 0 < polar.iloc[180] < 2


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (pd.date_range("2001", periods=5, freq="30s"), "30 seconds.*minute to a day"),
        (pd.date_range("2001", periods=5, freq="MS"), "28 days.*minute to a day"),
        (pd.date_range("2001", periods=5, freq="7D"), "7 days"),
        (["2001-01-01 00:00", "2001-01-01 00:01", "2201-01-01 00:00"], "limit of 10,000,000"),
        ([f"2001-01-01 0{time}" for time in ("1:00", "2:00", "3:00", "3:20")], "row 4.*off"),
    ],
)
def test_limits_of_the_time_axis(dates, message):
    with pytest.raises(hb.InputError, match=message):
        hb.read(pd.DataFrame({"date": dates, "P": 1.0}))


def test_a_century_of_hours_is_read():
    assert len(hb.read(series("1920", "h", P=np.ones(876_600)))) == 876_600


@pytest.mark.parametrize(
    "options",
    [
        *[{"area": area} for area in (0, -1, math.nan, "x")],
        *[{"latitude": 91}, {"discharge_unit": "K"}, {"period": "2004"}, {"step": "1s"}],
        *[{"period": "1990:1991"}, {"pet": "oudin"}, {"date_order": "x"}, {"aera": 3}],
    ],
)
def test_bad_options(clean, options):
    with pytest.raises(hb.InputError, match=next(iter(options)).replace("_", ".")):
        hb.read(clean, **options)


def test_the_example_and_the_command(command):
    record = hb.example()
    assert hb.read(record) is record
    assert (len(record), record.area, record.latitude, record.warnings) == (3653, 2976.41, 51, ())
    # The gauge measured 143 m³/s on the first day.
    assert record.discharge.iloc[0] == pytest.approx(143 * 86.4 / 2976.41)
    np.testing.assert_allclose(hb.example(pet="oudin").pet, record.pet, atol=5e-5)
    found = json.loads(command("inspect", "--example", "--json").out)
    assert (found["start"], found["end"]) == ("1979-01-01", "1988-12-31")
    assert (found["steps"], found["step_seconds"]) == (3653, 86400)
    assert found["years"][0]["precipitation"] == pytest.approx(record.precipitation[:365].sum())
    assert command("inspect", "--example").out.startswith("\n".join(describe(record)))
    assert command("inspect").status == command("inspect", "absent.csv").status == 2


def test_inspect_shows_gaps_and_doubts(clean, save, command):
    done = command("inspect", save(clean.assign(pet=30)), "--json")
    discharge = json.loads(done.out)["variables"]["discharge"]
    assert discharge["gaps"] == [{"start": "2004-01-14", "end": "2004-01-14", "steps": 1}]
    assert (discharge["missing"], discharge["mean"]) == (1, pytest.approx(clean.discharge.mean()))
    assert "radiation limit" in done.err


def test_filling_a_missing_hour_keeps_the_rest_of_that_days_rain():
    rain = np.full(72, 0.5)
    rain[30] = np.nan
    record = hb.read(series("2001-01-01", "h", precipitation=rain), step="1d", fill=True)
    assert record.precipitation.tolist() == [12, 11.5, 12]
