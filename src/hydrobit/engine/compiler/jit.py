"""Turning intermediate code into machine code. The only module that calls LLVM."""

import ctypes
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy
import symengine

from hydrobit import models
from hydrobit.engine.compiler.ir import Code
from hydrobit.runtime.disk_cache import cached_bytes

Function = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64)
_LOCK = threading.Lock()


@cache
def _compiler_digest() -> str:
    """Of all that turns equations into machine code. Writing a kernel's text just to look it up
    would take several times as long as loading it."""
    folders = Path(__file__).parent, Path(models.__file__).parent
    sources = [path.read_bytes() for folder in folders for path in sorted(folder.glob("*.py"))]
    versions = repr((llvm.llvm_version_info, symengine.__version__, numpy.__version__))
    return sha256(b"".join([*sources, versions.encode()])).hexdigest()


@dataclass(eq=False)
class Processor:
    """A processor to compile for, with the functions compiled so far."""

    triple: str
    name: str
    features: str = ""
    _addresses: dict[Hashable, int] = field(default_factory=dict)

    @property
    def register_bits(self) -> int:
        return 512 if "+avx512f" in self.features else 256 if "+avx" in self.features else 128

    def _machine(self) -> Any:
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        target = llvm.Target.from_triple(self.triple)
        return target.create_target_machine(self.name, self.features, opt=1, jit=True)

    def _module(self, machine: Any, text: str) -> Any:
        module = llvm.parse_assembly(text)
        module.triple, module.data_layout = self.triple, str(machine.target_data)
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.run(module, llvm.create_pass_builder(machine, llvm.PipelineTuningOptions()))
        return module

    def assembly(self, code: Code) -> str:
        machine = self._machine()
        return str(machine.emit_assembly(self._module(machine, code.function("kernel"))))

    @cached_property
    def _compiler(self) -> Any:
        return self._machine()

    @cached_property
    def _loader(self) -> Any:
        return llvm.create_mcjit_compiler(llvm.parse_assembly(""), self._machine())

    def _compile(self, write: Callable[..., None], lanes: int, precision: int, what: Any) -> int:
        """The machine code is kept on disk, under the digest of all that it depends on."""
        about = _compiler_digest(), self.triple, self.name, self.features, write.__qualname__
        name = "kernel" + sha256(repr((about, lanes, precision, what)).encode()).hexdigest()[:32]

        def make() -> bytes:
            write(code := Code(lanes, precision), *what)
            module = self._module(self._compiler, code.function(name))
            return bytes(self._compiler.emit_object(module))

        if name not in self._addresses:
            self._loader.add_object_file(llvm.ObjectFileRef.from_data(cached_bytes(name, make)))
            self._loader.finalize_object()
            self._addresses[name] = self._loader.get_function_address(name)
        return self._addresses[name]


class Target(NamedTuple):
    """What a function is compiled for: a processor, a count of lanes, and 32 or 64 bits."""

    processor: Processor
    lanes: int
    precision: int

    @property
    def row_bytes(self) -> int:
        return self.lanes * self.precision // 8

    def address(self, write: Callable[..., None], *arguments: Any) -> int:
        """The function that `write(code, *arguments)` writes, compiled on first use.

        The arguments' `repr` must tell all that matters of them.
        """
        key, known = (write, self.lanes, self.precision, arguments), self.processor._addresses
        if key not in known:
            with _LOCK:
                if key not in known:
                    known[key] = self.processor._compile(*key)
        return known[key]


@cache
def host() -> Processor:
    features = llvm.get_host_cpu_features().flatten()
    return Processor(llvm.get_process_triple(), llvm.get_host_cpu_name(), features)
