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
    "HBV": "hbv_snow(light) > hbv_soil(light) > hbv_response",
    "HBV_rain": "hbv_soil(light) > hbv_response",
    "HYMOD": "hymod_soil > hymod_routing",
    "HYMOD_snow": "snow(bands) > hymod_soil > hymod_routing",
}
SUPERFLEX = tuple(name for name in NAMED if name[1:].isdigit())

_SNOW = "snow(bands, radiation, undercatch)"
PILOTS = (
    f"evaporation > {_SNOW} > soil > split[groundwater, store] > lag",
    f"precipitation > evaporation > {_SNOW} > soil(percolation)[store, groundwater] > lag",
    f"evaporation > {_SNOW} > soil(reflected) > store(percolation)[direct, groundwater]"
    " > lag > exchange",
    f"evaporation > {_SNOW} > soil(logistic, percolation)[split[direct, store], groundwater(power)]"
    " > lag > exchange > channel",
    f"precipitation > evaporation > {_SNOW} > gr4j_production > gr4j_routing",
    f"precipitation(seasonal) > evaporation > {_SNOW} > interception"
    " > soil(intensity, percolation)[gr4j_routing, groundwater(power)]",
    f"precipitation(intensity, seasonal) > evaporation(seasonal) > {_SNOW}"
    " > infiltration[soil(hyperbolic, percolation)[store, groundwater(power)], direct]"
    " > lag > channel",
    f"precipitation(intensity) > evaporation > {_SNOW}"
    " > infiltration[soil(reflected, percolation)[direct, groundwater], direct] > gr4j_routing",
)
"""Rich structures of different families, which the open search starts from."""
