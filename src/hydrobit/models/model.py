"""The model that users hold."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache

from hydrobit.errors import InputError, unknown
from hydrobit.models.element import Parameter, Role
from hydrobit.models.named import NAMED
from hydrobit.models.text import from_text
from hydrobit.models.tree import Part, Path, labels, rebuild, to_text, walk


@dataclass(frozen=True, repr=False)
class Model:
    """An immutable tree of elements, with whichever parameter values are known."""

    path: Path

    def __str__(self) -> str:
        return to_text(self.path, values=True)

    def __repr__(self) -> str:
        return f"hydrobit.model({str(self)!r})"

    def _repr_svg_(self) -> str:
        from hydrobit.models.diagram import diagram

        return diagram(self)

    @cached_property
    def structure(self) -> str:
        """The canonical text, without parameter values."""
        return to_text(self.path, values=False)

    @property
    def name(self) -> str | None:
        """Such as "M04", where the structure is a named one."""
        return _names().get(self.structure)

    @property
    def title(self) -> str:
        """The name, or else the structure."""
        return self.name or self.structure

    @cached_property
    def bare(self) -> "Model":
        """The same structure with no parameter values."""
        return Model(
            rebuild(self.path, lambda item: Part(item.element, item.options, item.branches))
        )

    @cached_property
    def conserves_water(self) -> bool:
        """False if it uses arithmetic on flows."""
        return all(item.element.role is not Role.ARITHMETIC for item in walk(self.path))

    def parts(self) -> Iterator[tuple[Part, str, dict[str, str]]]:
        """Each part with its label, and its parameters' names in the whole model."""
        for item, (label, names) in zip(walk(self.path), labels(self.bare.path), strict=True):
            yield item, label, names

    @property
    def definitions(self) -> dict[str, Parameter]:
        """Every parameter's meaning, unit and range."""
        return dict(self.bare._definitions())

    @lru_cache(maxsize=1024)  # noqa: B019
    def _definitions(self) -> dict[str, Parameter]:
        found = {}
        for item, _, names in self.parts():
            for own, parameter in item.equations.parameters.items():
                if names[own] in found:
                    raise InputError(f"Two elements of {self.structure} both have {names[own]}.")
                # A rate's unit is plain where no exponent enters it.
                plain = parameter.unit.startswith("mm^") and "exponent" not in names
                found[names[own]] = replace(parameter, unit="1/d") if plain else parameter
        return found

    @property
    def parameters(self) -> dict[str, float]:
        """The values that are known."""
        return {names[own]: value for item, _, names in self.parts() for own, value in item.values}

    def with_parameters(self, values: Mapping[str, float]) -> "Model":
        """A copy with these values, beside those that it has."""
        self.check_names(values)
        naming = iter(labels(self.bare.path))

        def assign(item: Part) -> Part:
            names = next(naming)[1]
            merged = {names[own]: value for own, value in item.values} | dict(values)
            known = ((own, float(merged[name])) for own, name in names.items() if name in merged)
            return Part(item.element, item.options, item.branches, tuple(known))

        return Model(rebuild(self.path, assign))

    def check_names(self, names: Mapping[str, object]) -> None:
        known = [name for _, full in labels(self.bare.path) for name in full.values()]
        for name in names:
            if name not in known:
                raise unknown(f"parameter of {self.title}", str(name), known)


@cache
def _names() -> dict[str, str]:
    return {text: name for name, text in NAMED.items()}


@cache
def _named(name: str) -> Model:
    return Model(from_text(name))


def parse_model(text: str) -> Model:
    return _named(text) if text in NAMED else Model(from_text(text))
