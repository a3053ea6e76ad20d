"""Hides AVX-512 from LLVM, and so from hydrobit and Numba, in every process that has this folder
on its PYTHONPATH. `run.py --avx2` puts it there."""

import llvmlite.binding as llvm

features = llvm.get_host_cpu_features()
features.update({name: False for name in features if name.startswith(("avx512", "avx10", "evex"))})
llvm.get_host_cpu_features = lambda: features
llvm.get_host_cpu_name = lambda: "haswell"
