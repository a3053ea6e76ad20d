"""The elements that a model's text can name, and that a search can use."""

from collections.abc import Iterable, Iterator, Mapping

from hydrobit.models.checks import checked
from hydrobit.models.element import Element
from hydrobit.models.elements import BUILT_IN


class Library(Mapping[str, Element]):
    """The built-in elements and some of the user's own, by name. It never changes."""

    def __init__(self, own: Iterable[Element] = ()) -> None:
        self.own = tuple({element.name: checked(element) for element in own}.values())
        self._elements = BUILT_IN | {element.name: element for element in self.own}

    def __getitem__(self, name: str) -> Element:
        return self._elements[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._elements)

    def __len__(self) -> int:
        return len(self._elements)

    def plus(self, elements: Iterable[Element]) -> Library:
        """With these elements too. They replace any own element of the same name."""
        return Library((*self.own, *elements))


_default = Library()


def default_library() -> Library:
    return _default


def register(element: Element) -> Element:
    """Make an element of your own known to model texts and searches from now on.

    Parameters
    ----------
    element
        The declaration. It replaces an earlier one of the same name.
    """
    global _default
    _default = _default.plus([element])
    return _default[element.name]
