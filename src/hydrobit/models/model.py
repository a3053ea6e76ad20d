"""The model that users hold."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

from hydrobit.errors import InputError, unknown
from hydrobit.models.drawing import draw
from hydrobit.models.element import Element, Parameter
from hydrobit.models.elements import BUILT_IN
from hydrobit.models.library import Library, default_library
from hydrobit.models.named import NAMED
from hydrobit.models.text import from_text
from hydrobit.models.tree import Chain, Part, labels, rebuild, to_text, walk

_NAMES = {text: name for name, text in NAMED.items()}


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """An immutable tree of elements, with whichever parameter values are known."""

    chain: Chain
    """The parts in series, from the precipitation to the outlet."""

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"hydrobit.model({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        same_text = isinstance(other, Model) and self._text == other._text
        return same_text and self.own_elements == other.own_elements  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        return hash(self._text)

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.chain,)

    def _repr_svg_(self) -> str:
        return draw(self.chain, self.title, {})

    @cached_property
    def _text(self) -> str:
        return to_text(self.chain, values=True)

    @cached_property
    def structure(self) -> str:
        """The canonical text, without parameter values."""
        return to_text(self.chain, values=False)

    @property
    def name(self) -> str | None:
        """Such as "M04", where the structure is a named one."""
        return _NAMES.get(self.structure)

    @property
    def title(self) -> str:
        """The name, or else the structure."""
        return self.name or self.structure

    @cached_property
    def bare(self) -> Model:
        """The same structure with no parameter values."""
        return Model(
            rebuild(self.chain, lambda p: Part(p.element, p.options, p.branches, (), p.zones))
        )

    @cached_property
    def own_elements(self) -> tuple[Element, ...]:
        """Those of its elements that are not built in."""
        used = {item.element.name: item.element for item in walk(self.chain)}
        return tuple(used[name] for name in sorted(used.keys() - BUILT_IN.keys()))

    @cached_property
    def conserves_water(self) -> bool:
        """False if it uses arithmetic on flows, or an element whose balance does not close."""
        return all(item.element.conserves_water for item in walk(self.chain))

    def parts(self) -> Iterator[tuple[Part, str, dict[str, str]]]:
        """Each part with its label, and its parameters' names in the whole model."""
        for item, (label, names) in zip(walk(self.chain), _labels(self.bare), strict=True):
            yield item, label, names

    @property
    def definitions(self) -> dict[str, Parameter]:
        """Every parameter's meaning, unit and range."""
        return dict(_definitions(self.bare))

    @property
    def parameters(self) -> dict[str, float]:
        """The values that are known."""
        return dict(self._values)

    @cached_property
    def _values(self) -> dict[str, float]:
        return {names[own]: value for item, _, names in self.parts() for own, value in item.values}

    def with_parameters(self, values: Mapping[str, float]) -> Model:
        """A copy with these values, beside those that it has."""
        self.check_names(values := self.spelt(values))
        naming, merged = iter(_labels(self.bare)), self.parameters | dict(values)

        def assign(item: Part) -> Part:
            names = next(naming)[1]
            known = ((own, float(merged[name])) for own, name in names.items() if name in merged)
            return Part(item.element, item.options, item.branches, tuple(known), item.zones)

        copy = Model(rebuild(self.chain, assign))
        vars(copy)["bare"] = self.bare
        return copy

    def spelt[Value](self, values: Mapping[str, Value]) -> dict[str, Value]:
        """The values under the model's own names, where only their case differs, as in X1."""
        known = _definitions(self.bare)
        if values.keys() <= known.keys():
            return dict(values)
        lower = {name.lower(): name for name in known}
        found = {k if k in known else lower.get(str(k).lower(), k): v for k, v in values.items()}
        if len(found) < len(values):
            raise InputError("A parameter is given twice, in different case. Keep one.")
        return found

    def check_names(self, names: Iterable[str]) -> None:
        """Refuse names that are none of its parameters'."""
        known = _definitions(self.bare)
        for name in self.spelt(dict.fromkeys(names)):
            if name not in known:
                raise unknown(f"parameter of {self.title}", str(name), known)


@lru_cache(maxsize=1024)
def _labels(bare: Model) -> tuple[tuple[str, dict[str, str]], ...]:
    return labels(bare.chain)


@lru_cache(maxsize=1024)
def _definitions(bare: Model) -> dict[str, Parameter]:
    found = {}
    for item, _, names in bare.parts():
        for own, parameter in item.equations.parameters.items():
            if names[own] in found:
                raise InputError(f"Two elements of {bare.structure} both have {names[own]}.")
            found[names[own]] = parameter
    return found


@cache
def _named(name: str) -> Model:
    return Model(from_text(name, Library()))


def parse_model(text: str, library: Library | None = None) -> Model:
    return _named(text) if text in NAMED else Model(from_text(text, library or default_library()))
