"""Writing LLVM's intermediate code for vectors of lanes.

An operation lands in the outermost scope that has all its operands, and only once there. So
whatever depends on parameters alone leaves the time loop without an optimisation pass.
"""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count


@dataclass(frozen=True, eq=False, slots=True)
class Value:
    code: Code
    name: str
    type: str
    depth: int = 0

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    def __add__(self, other: Operand) -> Value:
        return self.code.binary("add", self, other)

    def __sub__(self, other: Operand) -> Value:
        return self.code.binary("sub", self, other)

    def __rsub__(self, other: float) -> Value:
        return self.code.like(self, other) - self

    def __mul__(self, other: Operand) -> Value:
        return self.code.binary("mul", self, other)

    def __truediv__(self, other: Operand) -> Value:
        return self.code.binary("div", self, other)

    def __rtruediv__(self, other: float) -> Value:
        return self.code.like(self, other) / self

    def __and__(self, other: Operand) -> Value:
        return self.code.binary("and", self, other)

    def __or__(self, other: Operand) -> Value:
        return self.code.binary("or", self, other)

    def __neg__(self) -> Value:
        return self.code.pure(self.type, f"fneg {self}", self)

    def __abs__(self) -> Value:
        return self.code.intrinsic("fabs", self)

    def __lt__(self, other: Operand) -> Value:
        return self.code.compare("lt", self, other)

    def __le__(self, other: Operand) -> Value:
        return self.code.compare("le", self, other)

    def __gt__(self, other: Operand) -> Value:
        return self.code.compare("gt", self, other)

    def __ge__(self, other: Operand) -> Value:
        return self.code.compare("ge", self, other)


Operand = Value | float


class Code:
    """The body of one function. Comparisons with NaN are false."""

    def __init__(self, lanes: int, precision: int) -> None:
        self.lanes, self.precision = lanes, precision
        self.scalar = "float" if precision == 32 else "double"
        self.real, self.whole, self.mask = map(self._vector, (self.scalar, f"i{precision}", "i1"))
        self.row = lanes * precision // 8
        self._scopes: list[tuple[list[str], dict[str, Value]]] = [([], {})]
        self._slots: list[str] = []
        self._declared: dict[str, None] = {}
        self._numbers = count()

    def _vector(self, scalar: str) -> str:
        return f"<{self.lanes} x {scalar}>" if self.lanes > 1 else scalar

    def function(self, name: str) -> str:
        """The module text. A kernel takes its table, the frame, a start and a count."""
        head = f"define void @{name}(ptr %table, ptr %frame, i64 %start, i64 %count) nounwind {{"
        return "\n".join([*self._declared, head, *self._slots, *self._scopes[0][0], "ret void }"])

    def say(self, line: str) -> None:
        self._scopes[-1][0].append(line)

    def pinned(self, kind: str, instruction: str) -> Value:
        """An instruction that stays where it is written."""
        value = Value(self, f"%v{next(self._numbers)}", kind, len(self._scopes) - 1)
        self.say(f"{value.name} = {instruction}")
        return value

    def pure(self, kind: str, instruction: str, *operands: Value) -> Value:
        depth = max(operand.depth for operand in operands)
        lines, known = self._scopes[depth]
        if instruction not in known:
            known[instruction] = Value(self, f"%v{next(self._numbers)}", kind, depth)
            lines.append(f"{known[instruction].name} = {instruction}")
        return known[instruction]

    def here(self, value: Value) -> Value:
        """The same value, but what is made from it lands in the current scope.

        It keeps work inside a branch, and carries a value out of the loop that has just ended.
        """
        return Value(self, value.name, value.type, len(self._scopes) - 1)

    def number(self, value: float) -> Value:
        rounded = struct.unpack("f", struct.pack("f", value))[0] if self.precision == 32 else value
        return self._splat(self.real, self.scalar, f"0x{struct.pack('>d', rounded).hex()}")

    def _splat(self, kind: str, scalar: str, text: str) -> Value:
        return Value(self, f"splat ({scalar} {text})" if self.lanes > 1 else text, kind)

    def index(self, value: int | str) -> Value:
        return Value(self, str(value), "i64")

    def like(self, model: Value, value: Operand) -> Value:
        if isinstance(value, Value):
            return value
        if model.type == self.real:
            return self.number(value)
        if model.type == "i64":
            return self.index(int(value))
        scalar = "i1" if model.type == self.mask else f"i{self.precision}"
        return self._splat(model.type, scalar, str(int(value)))

    def binary(self, name: str, left: Value, right: Operand) -> Value:
        right = self.like(left, right)
        prefix = "f" if left.type == self.real else ""
        return self.pure(left.type, f"{prefix}{name} {left}, {right.name}", left, right)

    def compare(self, relation: str, left: Value, right: Operand) -> Value:
        right = self.like(left, right)
        if left.type == self.real:
            return self.pure(self.mask, f"fcmp o{relation} {left}, {right.name}", left, right)
        signed = relation if relation in ("eq", "ne") else f"s{relation}"
        kind = "i1" if left.type == "i64" else self.mask
        return self.pure(kind, f"icmp {signed} {left}, {right.name}", left, right)

    def cast(self, how: str, value: Value, kind: str) -> Value:
        return self.pure(kind, f"{how} {value} to {kind}", value)

    def select(self, condition: Value, then: Operand, otherwise: Operand) -> Value:
        a, b = (v if isinstance(v, Value) else self.number(v) for v in (then, otherwise))
        return self.pure(a.type, f"select {condition}, {a}, {b}", condition, a, b)

    def maximum(self, value: Value, floor: Operand) -> Value:
        """The larger one, and `floor` where `value` is NaN."""
        return self.select(value > floor, value, floor)

    def minimum(self, value: Value, ceiling: Operand) -> Value:
        return self.select(value < ceiling, value, ceiling)

    def intrinsic(self, name: str, first: Value, *rest: Operand) -> Value:
        operands = [first, *(self.like(first, operand) for operand in rest)]
        suffix = f"{f'v{self.lanes}' if self.lanes > 1 else ''}f{self.precision}"
        head = f"{self.real} @llvm.{name}.{suffix}"
        self._declared[f"declare {head}({', '.join([self.real] * len(operands))})"] = None
        return self.pure(self.real, f"call {head}({', '.join(map(str, operands))})", *operands)

    def fma(self, a: Value, b: Operand, c: Operand) -> Value:
        return self.intrinsic("fmuladd", a, b, c)

    def every(self, mask: Value) -> Value:
        if self.lanes == 1:
            return mask
        packed = self.cast("bitcast", mask, f"i{self.lanes}")
        return self.pure("i1", f"icmp eq {packed}, -1", packed)

    def broadcast(self, scalar: Value) -> Value:
        if self.lanes == 1:
            return scalar
        first = self.pure(self.real, f"insertelement {self.real} poison, {scalar}, i32 0", scalar)
        zeros = f"<{self.lanes} x i32> zeroinitializer"
        return self.pure(self.real, f"shufflevector {first}, {self.real} poison, {zeros}", first)

    def at(self, pointer: Value, index: Value | int, size: Value | int | None = None) -> Value:
        """The address of item `index`. Items are rows of lanes unless a size is given."""
        index = index if isinstance(index, Value) else self.index(index)
        offset = index * (self.row if size is None else size)
        return self.pure("ptr", f"getelementptr i8, {pointer}, {offset}", pointer, offset)

    def load(self, pointer: Value, kind: str | None = None) -> Value:
        kind = kind or self.real
        return self.pinned(kind, f"load {kind}, {pointer}, align 4")

    def store(self, pointer: Value, value: Value) -> None:
        self.say(f"store {value}, {pointer}, align 4")

    def variable(self, first: Value) -> Value:
        """A slot to load from and store to, which LLVM turns into registers."""
        slot = Value(self, f"%v{next(self._numbers)}", "ptr")
        self._slots.append(f"{slot.name} = alloca {first.type}")
        self.store(slot, first)
        return slot

    @contextmanager
    def _scope(self) -> Iterator[None]:
        self._scopes.append(([], {}))
        yield
        lines, _ = self._scopes.pop()
        self._scopes[-1][0].extend(lines)

    @contextmanager
    def when(self, condition: Value, holds: bool = True) -> Iterator[None]:
        then, after = f"b{next(self._numbers)}", f"b{next(self._numbers)}"
        yes, no = (then, after) if holds else (after, then)
        with self._scope():
            self.say(f"br {condition}, label %{yes}, label %{no}\n{then}:")
            yield
            self.say(f"br label %{after}\n{after}:")

    @contextmanager
    def loop(self) -> Iterator[tuple[Value, str]]:
        """Repeat until `leave`. Gives the count of finished rounds, and the label of the exit."""
        top, after = f"b{next(self._numbers)}", f"b{next(self._numbers)}"
        counter = self.variable(self.index(0))
        with self._scope():
            self.say(f"br label %{top}\n{top}:")
            rounds = self.load(counter, "i64")
            yield rounds, after
            self.store(counter, rounds + 1)
            self.say(f"br label %{top}\n{after}:")

    def leave(self, exit_label: str, condition: Value) -> None:
        stay = f"b{next(self._numbers)}"
        self.say(f"br {condition}, label %{exit_label}, label %{stay}\n{stay}:")

    @contextmanager
    def repeat(self, times: Value) -> Iterator[Value]:
        with self.loop() as (rounds, exit_label):
            self.leave(exit_label, rounds >= times)
            yield rounds
