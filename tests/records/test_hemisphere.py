import pytest

import hydrobit as hb


@pytest.mark.parametrize(("latitude", "doubted"), [(51, False), (-51, True), (-10, False)])
def test_seasons_must_suit_the_latitude(latitude, doubted, river):
    record = hb.read(river.data.drop(columns="pet"), latitude=latitude)
    assert any("other hemisphere" in doubt for doubt in record.warnings) == doubted
