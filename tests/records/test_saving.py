"""However a table was saved, it gives the same Record or a message, and never another Record."""

import random
import re

import numpy as np
import pandas as pd
import pytest

import hydrobit as hb
from hydrobit.records import read_columns

HEADERS = [
    ["date", "precipitation", "pet", "temperature", "discharge"],
    ["DATE", "PRECIPITATION", "PET", "TEMPERATURE", "DISCHARGE"],
    ["t", "P", "E", "T", "Q"],
    ["Time", "prcp", "ET0", "tmean", "streamflow"],
    ["Datum", "Niederschlag [mm]", "ETP (mm/d)", "Temp (°C)", "Débit [mm d-1]"],
    ["day", "rainfall_mm", "pet_mm_day", "air_temp_C", "Q_obs"],
    ["", "Precip.", "PotEvap", "Tavg", "flow"],
]
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%Y%m%d", "%d-%b-%Y"]
DATES += ["%d %B %Y", "%b %d, %Y", "%d/%m/%y", "%m/%d/%y", "%d-%b-%y", "%Y-%m-%d 09:00:00"]
DATES += ["%Y-%m-%dT00:00:00Z", "%Y-%m-%dT00:00+02:00", "%d.%m.%Y 24:00", "%m/%d/%Y 12:00 AM"]
GAPS = ["", "NA", "nan", "NaN", "-999", "-9999", "-99", "-99.9", "n/a", "-", "#N/A", "null"]
PREAMBLES = [
    "",
    "Daily values of the upper catchment\n\n",
    "# Exported 2024-01-31, 12:00; version 2\n# date, P and Q are checked\n",
    "Station{0}Mühlbach\nNumber{0}4711\nFrom{0}2003-12-25\nPosition{0}51.2{0}9.5\n\n",
    "Parameter{0}Discharge{0}{0}{0}\nExported{0}2024-01-31{0}{0}{0}\n{0}{0}{0}{0}\n",
    "2004{0}{0}{0}{0}\n",
    "sep={0}\n",
]
DEFAULT = {
    "separator": ",",
    "header": HEADERS[0],
    "dates": DATES[0],
    "gap": "",
    "preamble": "",
    "decimal": ".",
    "newline": "\n",
    "encoding": "utf-8",
    "units": None,
    "extra": None,
    "order": None,
    "quote": False,
}
CHOICES = {
    "separator": [",", ";", "\t", "|", ", ", "aligned"],
    "header": HEADERS,
    "dates": [*DATES, "parts"],
    "gap": GAPS,
    "preamble": PREAMBLES,
    "decimal": [".", ","],
    "newline": ["\n", "\r\n", "\r", "\r\r\n"],
    "encoding": ["utf-8", "utf-8-sig", "latin-1", "cp1252", "utf-16"],
    "units": [
        None,
        ["", *"----"],
        ["", "mm", "mm/d", "°C", "mm"],
        ["[-]", "[mm]", "[mm]", "[degC]", "[mm/day]"],
    ],
    "extra": [None, "empty rows", "empty columns", "remarks", "total", "row numbers"],
    "order": [None, "rows", "columns"],
    "quote": [False, True],
}


def written(frame, *, separator, header, dates, gap, preamble, decimal, newline, encoding, **how):
    def number(value):
        return gap if np.isnan(value) else repr(value).replace(".", decimal)

    parts = dates == "parts"
    rows = [
        [*(day.strftime("%Y %m %d").split() if parts else [day.strftime(dates)]), *map(number, row)]
        for day, row in zip(frame.index, frame.to_numpy().tolist(), strict=True)
    ]
    head = [["Year", "Month", "Day", *header[1:]] if parts else header]
    if how["units"]:
        head.append(how["units"][:1] * 2 * parts + how["units"])
    if how["order"] == "rows":
        rows.reverse()
    if how["extra"] == "total":
        rows.append(["Total", *[""] * 2 * parts, "1", "2", "3", "4"])
    table = head + rows
    aligned = separator == "aligned"
    if how["order"] == "columns" and not aligned:
        table = [row[::-1] for row in table]
    if how["extra"] == "empty columns" and not aligned:
        table = [["", *row[:2], "", *row[2:], ""] for row in table]
    if how["extra"] == "remarks":
        table = [[*row, "checked" if n else "remark"] for n, row in enumerate(table)]
    if how["extra"] == "row numbers" and not aligned:
        table = [[str(n) if n >= len(head) else "", *row] for n, row in enumerate(table)]
    if how["extra"] == "empty rows":
        table[9:9] = [[], [""] * len(table[0])]
        table += [[""] * len(table[0]), []]

    def cell(text):
        if aligned:
            return text.rjust(28)
        return f'"{text}"' if how["quote"] or separator.strip(" ") in text else text

    separator = " " if aligned else separator
    lines = [separator.join(map(cell, row)) for row in table]
    text = preamble.format(separator) + "\n".join(lines) + "\n"
    return text.replace("\n", newline).encode(encoding)


def assert_same(record, frame):
    pd.testing.assert_frame_equal(record.data, frame, check_exact=True)


@pytest.mark.parametrize(
    ("aspect", "choice"), [(aspect, choice) for aspect in CHOICES for choice in CHOICES[aspect]]
)
def test_each_way_of_saving(clean, save, aspect, choice):
    record = hb.read(save(written(clean, **DEFAULT | {"header": HEADERS[4], aspect: choice})))
    assert_same(record, clean)
    assert record.digest == hb.read(clean).digest


def test_random_combinations(clean, save):
    for seed in range(SEEDS := 200):
        draw = random.Random(seed)
        style = {aspect: draw.choice(choices) for aspect, choices in CHOICES.items()}
        try:
            assert_same(hb.read(save(written(clean, **style))), clean)
        except (AssertionError, hb.InputError) as error:
            pytest.fail(f"seed {seed} of {SEEDS}, {style}: {error}")


def test_damaged_files_give_a_record_or_one_line(clean, save):
    junk = [b'"', b",", b";", b"\n", b"\t", b" ", b"\xff", b"-", b"9999", b"e99", b"#", b":", b"["]
    refused = 0
    for seed in range(300):
        draw = random.Random(seed)
        style = {aspect: draw.choice(choices) for aspect, choices in CHOICES.items()}
        content = bytearray(written(clean[: draw.choice([1, 3, 25])], **style))
        for _ in range(draw.randint(1, 3)):
            at = draw.randrange(len(content) + 1)
            content[at : at + draw.choice([0, 1, 5, 200])] = draw.choice([b"", *junk])
        try:
            record = hb.read(save(bytes(content)))
        except hb.InputError as error:
            refused += 1
            assert "\n" not in str(error)
        else:
            assert np.isfinite(record.data.drop(columns="discharge", errors="ignore")).all().all()
    assert 50 < refused < 300


@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}, {"na_rep": "missing"}])
def test_floats_come_back_exactly(clean, save, style):
    frame = clean * np.random.default_rng(1).uniform(0.5, 1, clean.shape)
    assert_same(hb.read(save(frame.to_csv(**style))), frame)


def test_workbook_parquet_netcdf_and_objects(clean, tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"Notes": ["Gauge 12", "rebuilt in 2001"]}).to_excel(book, sheet_name="About")
        clean.to_excel(book, sheet_name="Daily", startrow=2, startcol=1)
    clean.to_parquet(tmp_path / "a.parquet")
    clean.to_xarray().rename(date="time").to_netcdf(tmp_path / "a.nc")
    frames = [
        clean.reset_index(),
        clean.rename_axis(None),
        clean.to_period("D"),
        clean.set_axis(clean.index.date),
        clean.tz_localize("Pacific/Auckland"),
        clean.astype("Float64"),
        clean.astype(object),
    ]
    for source in [*tmp_path.iterdir(), *frames, clean.to_xarray().expand_dims(gauge=["a"])]:
        assert_same(hb.read(source), clean)
    assert_same(hb.read(clean.discharge, clean.drop(columns="discharge")), clean)


def test_a_choice_of_sheets_or_gauges_is_asked_for(clean, save, tmp_path):
    with pd.ExcelWriter(book := tmp_path / "a.xlsx") as writer:
        (2 * clean).to_excel(writer, sheet_name="B")
        clean.to_excel(writer, sheet_name="A")
    long = pd.concat([(2 * clean).assign(station="B"), clean.assign(station="A")])
    cube = long.set_index("station", append=True).to_xarray()
    for source, option in [(book, "sheet"), (save(long), "gauge"), (cube, "gauge")]:
        with pytest.raises(hb.InputError, match=f"`{option}`"):
            hb.read(source)
        assert_same(hb.read(source, **{option: "A"}), clean)


@pytest.mark.parametrize(
    "content", [b"", b"date,P\n", b"PK\x03\x04x", b"PAR1x", b"CDF\x01\xff", bytes(range(256))]
)
def test_files_without_data(command, save, content):
    done = command("inspect", save(content))
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert "catchment.csv" in done.err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date,P\n2001-01-01,x\n2001-01-02,1\n2001-01-03,1\n", "row 2, column 'P': 'x'"),
        ("date,P\n2001-01-0x,1\n2001-01-02,1\n2001-01-03,1\n", "row 2.*not a date"),
        ("date,P\n2001-02-28,1\n2001-02-29,1\n2001-03-01,1\n", "row 3.*2001-02-29"),
        ("date,P\n2001-01-01,1\n,2\n2001-01-03,1\n", "row 3.*not a date"),
        ("date,P,Q\n2001-01-01,1,5,2\n2001-01-02,1,2\n", "row 2 has more cells"),
        ("date,P,Q\n2001-01-01,1,5,2,5\n2001-01-02,1,5,2,5\n", "row 2 has more cells"),
        ("date P T Q\n2001-01-01 1 2 3\n2001-01-02 1 3\n2001-01-03 1 2 3\n", "row 3 has fewer"),
        ("date P T Q\n2001-01-01 1 2\n2001-01-02 1 3\n", "4 names.*3 columns"),
        ("date;Q\n2001-01-01;1,234\n2001-01-02;2,345\n", "`decimal`"),
        ("date;Q\n2001-01-01;1,5\n2001-01-02;2.5\n2001-01-03;3,5\n", "row 3"),
        ("date,P,prcp\n2001-01-01,1,2\n2001-01-02,1,2\n", "`precipitation`"),
        ("date,Q,Q\n2001-01-01,1,2\n2001-01-02,1,2\n", "`discharge`"),
        ("date,Q (acre-ft/d)\n2001-01-01,1\n2001-01-02,1\n", "`discharge_unit`"),
        ("date,Q (l/s)\n,mm\n2001-01-01,1\n2001-01-02,1\n", "`discharge_unit`"),
        ("date,a,b\n2001-01-01,1,2\n2001-01-02,1,2\n", "`precipitation`.*'a', 'b'"),
        ("2001-01-01,1,2\n2001-01-02,1,2\n", "no column was taken"),
        ("t,P,Q\n1,1,2\n2,1,2\n", "no column of dates"),
        ("date,P\n2001-01-01,inf\n2001-01-02,1\n", "row 2.*not finite"),
    ],
)
def test_faults_are_named(save, text, message):
    with pytest.raises(hb.InputError, match=message):
        hb.read(save(text))


@pytest.mark.parametrize(
    ("cells", "decimal", "expected"),
    [
        ("1,234;2,345", ",", [1.234, 2.345]),
        ("1,234;2,345", ".", [1234, 2345]),
        ("1,234;0,345", None, [1.234, 0.345]),
        ("1.234;1.234,5", None, [1234, 1234.5]),
        ("1,234;1,234.5", None, [1234, 1234.5]),
        ("1 234,5;2,5", None, [1234.5, 2.5]),
    ],
)
def test_thousands(save, cells, decimal, expected):
    text = "date;Q\n2001-01-01;{}\n2001-01-02;{}\n".format(*cells.split(";"))
    assert read_columns(save(text), ["Q"], decimal=decimal).Q.tolist() == expected


@pytest.mark.parametrize(
    "text",
    [
        "date time P Q\n2001-01-01 00:00 4 1\n2001-01-01 01:00 2 NA\n",
        "Date        Rain mm   Air temp   Q mm\n2001-01-01  4  5  1\n2001-01-02  2  6  NA\n",
        "date        P  T  Q\n2001-01-01  4     1\n2001-01-02  2  6  -\n",
        '"P" "Q"\n"2001-01-01" 4 1\n"2001-01-02" 2 NA\n',
        '"date" "P" "Q"\n"1" 2001-01-01 4 1\n"2" 2001-01-02 2 NA\n',
        "# year month day P Q\n2.001e+03 1.0e+00 1.0e+00 4 1\n2.001e+03 1.0e+00 2.0e+00 2 nan\n",
        "lat,lon,z,n,m\n51.2,9.5,300,1,1\n\nyear,month,day,P,Q\n2001,1,1,4,1\n2001,1,2,2,\n",
        ",cm,mm\ndate,P,Q\n2001-01-01,0.4,1\n2001-01-02,0.2,\n",
        "date,P,Q\n,total,mean\n#,cm,mm\n2001-01-01,0.4,1\n# New gauge, 2, 3\n2001-01-02,0.2,\n",
        "date,P,Q\n2001-01-01,4,1\ndate,P,Q\n2001-01-02,2,\n",
        "date,P,Q\n36892,4,1\n36893,2,\n",
        "DatesR,P,Qls,Qmm\n2001-01-01,4,2640,1\n2001-01-02,2,NA,NA\n",
    ],
)
def test_layouts_of_other_programs(save, text):
    record = hb.read(save(text), fill=True)
    assert str(record.dates[0]) == "2001-01-01 00:00:00"
    np.testing.assert_array_equal(
        record.data[["precipitation", "discharge"]], [[4, 1], [2, np.nan]]
    )


def test_a_short_row_is_not_passed_over(save):
    record = hb.read(save("date,P,T,Q\n2001-01-01,1,2,1\n2001-01-02,1,3\n2001-01-03,1,2,1\n"))
    assert any(re.search("row 3 has fewer cells", warning) for warning in record.warnings)


def test_named_columns_and_temperature_extremes(save):
    path = save("Title\nwhen,a,b,Tmin,Tmax,Q\n2001-01-01,4,1,-2,6,9\n2001-01-02,2,2,0,3,9\n")
    record = hb.read(path, date="when", precipitation="A", discharge="b")
    assert record.data.to_dict("list") == {
        "precipitation": [4, 2],
        "temperature": [2, 1.5],
        "discharge": [1, 2],
        "tmin": [-2, 0],
        "tmax": [6, 3],
    }
    with pytest.raises(hb.InputError, match=r"no column 'c'.*'when', 'a'"):
        hb.read(path, pet="c")


def test_columns_with_and_without_dates(save):
    names = ["observed", "simulated"]
    table = read_columns(save("Observed;Simulated\n1;1,5\n;\n-999;2\n4;5\n\n"), names, ["lower"])
    np.testing.assert_array_equal(table, [[1, 1.5], [np.nan] * 2, [np.nan, 2], [4, 5]])
    text = "date,observed,simulated,lower\n2001-01-02,2,3,1\n2001-01-01,1,-2,0\n"
    table = read_columns(save(text), names, ["lower"])
    assert table.index.day.tolist() == [1, 2]
    assert table.to_numpy().tolist() == [[1, -2, 0], [2, 3, 1]]
    with pytest.raises(hb.InputError, match="conflicting rows for 2001-01-01"):
        read_columns(save(text + "2001-01-01,5,5,5\n"), names)
    with pytest.raises(hb.InputError, match=r"row 3.*'-5'"):
        read_columns(save("observed,simulated\n1,1\n-5,2\n"), names)
    with pytest.raises(hb.InputError, match="'upper'"):
        read_columns(save(text), ["upper"])


@pytest.mark.parametrize("text", ["NaN\n1\n\n2.5\n", "flow\nNA\n1\n-999\n2.5", '""\n1\n\n2.5\n'])
def test_a_lone_column_keeps_its_positions(save, text):
    np.testing.assert_array_equal(read_columns(save(text)).value, [np.nan, 1, np.nan, 2.5])
