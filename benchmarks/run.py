"""Time hydrobit beside its peers, in one run, and print each figure with its budget.

python benchmarks/run.py [--avx2] [GROUP]...

It needs the extras `all` and `peers`, and HYDROBIT_DATA. Leave the machine otherwise idle.
The group `release` needs HYDROBIT_RELEASE: the Python of an environment that holds version 0.1.0.
`searching` and `scoring` need HYDROBIT_HOLMES: the Python of one that holds holmes-rs.
With --avx2, a processor that has AVX-512 does without it, for hydrobit and its peers alike.
"""

import compileall
import os
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

GROUPS = (
    "simulating",
    "searching",
    "sampling",
    "release",
    "scoring",
    "reading",
    "reporting",
    "using",
    "tracing",
    "batching",
)


AVX2 = {
    "PYTHONPATH": str(Path(__file__).resolve().parent / "avx2"),
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
}


def amount(value, unit):
    if unit == "s" and value < 0.1:
        value, unit = (value * 1e3, "ms") if value >= 1e-3 else (value * 1e6, "µs")
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def main():
    if sys.argv[1:2] == ["--avx2"]:
        os.execve(sys.executable, [sys.executable, __file__, *sys.argv[2:]], os.environ | AVX2)
    # Installing gives the peers their bytecode, which an editable hydrobit may lack.
    compileall.compile_dir(find_spec("hydrobit").submodule_search_locations[0], quiet=1)
    print("| Work | Ours | Against | Theirs | Ratio | Target | Met |")
    print("| --- | ---: | --- | ---: | ---: | ---: | --- |")
    for group in sys.argv[1:] or GROUPS:
        for row in import_module(group).rows():
            unit, ratio = row.get("unit", "s"), row["theirs"] / row["ours"]
            cells = row["work"], amount(row["ours"], unit), row["peer"], amount(row["theirs"], unit)
            verdict = (
                f"{ratio:.3g}",
                f"{row['target']:.3g}",
                "yes" if ratio >= row["target"] else "**no**",
            )
            print("|", " | ".join((*cells, *verdict)), "|", flush=True)


if __name__ == "__main__":
    main()
