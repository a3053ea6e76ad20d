"""The named models. M01 to M12 are reconstructed after Fenicia et al. (2014)."""

NAMED = {
    "M01": "evaporation > fast(evaporating)",
    "M02": "evaporation > soil(drainage)",
    "M03": "evaporation > soil(hyperbolic) > fast",
    "M04": "evaporation > soil > fast",
    "M05": "evaporation > soil > lag > fast",
    "M06": "evaporation > interception > soil > lag > fast",
    "M07": "evaporation > split[riparian, soil > lag > fast]",
    "M08": "evaporation > split[slow, fast(linear, evaporating)]",
    "M09": "evaporation > soil > split[slow, fast(linear)]",
    "M10": "evaporation > soil(linear) > split[slow, lag > fast(linear)]",
    "M11": "evaporation > soil > split[slow, lag > fast(linear)]",
    "M12": "evaporation > interception > soil > split[slow, lag > fast(linear)]",
    "GR4J": "gr4j_production > gr4j_routing",
    "GR4J_snow": "snow(bands) > gr4j_production > gr4j_routing",
    "GR5J": "gr4j_production > gr5j_routing",
    "GR6J": "gr4j_production > gr6j_routing",
    "GR4H": "gr4h_production > gr4h_routing",
    "CemaNeige": "cemaneige_snow",
    "HBV": "hbv_snow(light) > hbv_soil(light) > hbv_response",
    "HBV_rain": "hbv_soil(light) > hbv_response",
    "HYMOD": "hymod_soil > hymod_routing",
    "HYMOD_snow": "snow(bands) > hymod_soil > hymod_routing",
}
NAMED |= {
    f"CemaNeige{name}": f"cemaneige_snow > {NAMED[name]}"
    for name in ("GR4J", "GR5J", "GR6J", "GR4H")
}
SUPERFLEX = tuple(name for name in NAMED if name[1:].isdigit())

RIVALS = ("GR4J", "GR4J_snow", "HBV", "HBV_rain", "HYMOD", "HYMOD_snow", "M04")
"""The named models that the open search is measured against."""

_SNOW = "snow(bands, radiation, cover, rain, mixed, ground)"
FAMILIES = (
    "late(storms) > precipitation(intensity) > evaporation(overcast)"
    " > snow(bands, radiation, cover, inertia, retention, mixed, ground) > divide[direct,"
    " soil(intensity, percolation)[store(threshold), groundwater(power, evaporating)]] > cascade",
    f"late(storms) > precipitation(intensity, seasonal) > evaporation(leaves) > {_SNOW}"
    " > soil(intensity, percolation)[divide[cascade, store], groundwater(power, evaporating)]",
    "late(storms) > precipitation(intensity) > evaporation(seasonal)"
    " > snow(bands, cover, inertia, rain, mixed, ground) > interception > soil(intensity)"
    " > store(threshold, percolation)[direct, groundwater(power)] > cascade > riverbank",
    f"late(storms) > evaporation(leaves) > {_SNOW} > infiltration[layers(frost)"
    "[divide[direct, store] > lag(triangle), groundwater(power)], direct] > riverbank",
    f"late(storms) > precipitation(intensity, undercatch) > evaporation(leaves) > {_SNOW}"
    " > interception > infiltration(frost)[soil(hyperbolic) > split[hillslope, groundwater(power)],"
    " store(linear)] > cascade > riverbank",
)
"""Rich and unlike structures that do well across catchments. `learn` finds their prior."""

PLAIN = (
    "evaporation > snow > soil > store",
    "evaporation > snow > soil > split[groundwater, store] > lag",
    "evaporation > snow(bands) > soil(percolation)[store, groundwater] > lag",
)
"""Small structures, from which the search reaches a simple catchment's model in a few steps."""
