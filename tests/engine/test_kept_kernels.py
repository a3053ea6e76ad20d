"""Kernels are found again by their equations, so no two unlike elements may share one."""

import pytest

import hydrobit as hb


@pytest.mark.parametrize(
    ("start", "rate", "expected"),
    [("0", "0.25", 2), ("0", "0.250001", 2.000008), ("4", "0.25", 3), ("0", "0.25**2", 0.5)],
)
def test_namesakes_keep_their_own_formulas(start, rate, expected, weather):
    pond = hb.Element(
        name="pond",
        role=hb.Role.ROUTING,
        summary="Releases a share of its water",
        source="a test",
        storages={"storage": start},
        formulas={"outflow": f"{rate} * (storage + inflow)"},
        updates={"storage": "storage + inflow - outflow"},
    )
    flow = hb.simulate("pond", weather(precipitation=[8, 0]), elements=[pond])
    assert flow.iloc[0] == pytest.approx(expected, rel=1e-12)
