"""Draws the manual's pictures from the example river. It needs Playwright and Chromium."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

import hydrobit as hb
from hydrobit.models.diagram import diagram
from hydrobit.report import figures, page
from hydrobit.report.hydrographs import hydrograph

PICTURES = Path(__file__).with_suffix("")


def photograph(report, name, height):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1060, "height": height})
        tab.goto(report.as_uri())
        tab.wait_for_selector("body[data-drawn]")
        plain = "figcaption, .hint { visibility: hidden }"
        tab.screenshot(path=PICTURES / f"{name}.png", style=plain)


def draw(figure, name):
    figure.save(PICTURES / f"{name}.png", width=760, dpi=96)


def main(folder):
    record = hb.example()
    river, result = record.data, hb.discover(record)
    (folder / "report.html").write_text(page(result), "utf-8")
    photograph(folder / "report.html", "report", 875)
    (PICTURES / "structure.svg").write_text(diagram(result.model), "utf-8")
    draw(figures.evidence(result), "evidence")

    early = hb.discover(record.part(0, 3287), effort="quick")
    past, coming = river["1988-01":"1988-02"], river["1988-03-01":"1988-03-15"]
    hb.forecast(early, coming, past=past, flow_unit="m3/s", report=folder / "forecast.html")
    photograph(folder / "forecast.html", "forecast", 640)
    hb.extremes(result, flow_unit="m3/s", report=folder / "extremes.html")
    photograph(folder / "extremes.html", "extremes", 600)
    hb.scenario(result, warming=2, rain={"JJA": -10, "DJF": 5}, out=folder / "warmer")
    photograph(folder / "warmer" / "report.html", "scenario", 600)

    ungauged = hb.discover(river, ungauged=True, attribute={"elevation": 380, "forest": 0.4})
    flows = ungauged.simulation["1986":"1987"]
    lines = flows[["observed", "ensemble"]].rename(columns=str.capitalize)
    draw(hydrograph(lines, unit="mm/d", band=(flows["lower"], flows["upper"])), "ungauged")

    known = {"elevation_0": 1200, "elevation_50": 1900, "elevation_100": 3200, "glacier": 0.03}
    cold = river.eval("temperature = temperature - 5")
    alpine = hb.calibrate("GR4J_snow", cold, attribute=known, area=120, effort="quick")
    draw(figures.water_balance(alpine), "mountains")

    (folder / "catchments").mkdir()
    for year in range(1979, 1985):
        river[str(year) : str(year + 4)].to_csv(folder / "catchments" / f"fulda from {year}.csv")
    hb.batch(folder / "catchments", model="GR4J_snow", out=folder / "batch")
    photograph(folder / "batch" / "overview.html", "batch", 480)

    wetland = hb.Element(
        name="wetland",
        role=hb.Role.ROUTING,
        summary="Drains exponentially",
        source="Beven and Kirkby (1979)",
        storages={"storage": "0"},
        formulas={"outflow": "exp(storage / depth) - 1"},
        parameters={"depth": hb.Parameter("Decay depth", "mm", 1, 100, 10, log=True)},
    )
    hb.register(wetland)
    own = hb.model("soil > split[wetland, fast]")
    (PICTURES / "wetland.svg").write_text(diagram(own), "utf-8")


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(temporary))
