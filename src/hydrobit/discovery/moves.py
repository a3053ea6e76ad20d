"""The edits that make one tree from another. They keep as many parameter values as they can."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from random import Random

from hydrobit.models.element import Element, Role
from hydrobit.models.elements.routing import SPLIT
from hydrobit.models.model import Model
from hydrobit.models.tree import Chain, Part, altered, part, stage_of, to_text, walk, with_option

Edit = Callable[[Chain], Chain]
WEIGHTS = {"add": 9, "option": 7, "remove": 1.5, "swap": 2, "branch": 1.5, "rewire": 1, "cross": 3}


def _chains(chain: Chain) -> Iterator[tuple[Chain, Edit]]:
    """Every chain of the tree, with a function that puts another in its place."""
    yield chain, lambda new: new
    for index, item in enumerate(chain):
        for side, branch in enumerate(item.branches):
            for inner, put in _chains(branch):

                def outer(new: Chain, i: int = index, s: int = side, put: Edit = put) -> Chain:
                    branches = (*chain[i].branches[:s], put(new), *chain[i].branches[s + 1 :])
                    return (*chain[:i], altered(chain[i], branches=branches), *chain[i + 1 :])

                yield inner, outer


def reductions(model: Model) -> Iterator[tuple[str, Model]]:
    """The model less each one of its processes, with the name of that process."""
    names = {id(item): label for item, label, _ in model.parts()}
    for chain, put in _chains(model.chain):
        for index, item in enumerate(chain):
            label, head, tail = names[id(item)], chain[:index], chain[index + 1 :]
            for branch in item.branches or ((),):
                yield label, Model(put((*head, *branch, *tail)))
            for option in item.element.options:
                if option in item.options:
                    name, less = option, altered(item, [o for o in item.options if o != option])
                else:
                    name, less = f"non{option}", with_option(item, option)
                before, after = item.equations.parameters.keys(), less.equations.parameters.keys()
                if len(after) < len(before) and (option in item.options or after < before):
                    spliced = item.branches[0] if item.branches and not less.branches else ()
                    yield f"{label}({name})", Model(put((*head, less, *spliced, *tail)))


@dataclass(frozen=True)
class Moves:
    """Edits that draw on these elements and their options."""

    options: dict[Element, list[str]]

    def neighbours(self, model: Model) -> dict[str, Callable[[], Model]]:
        """Every tree that is one edit away, by a name that the edit keeps in similar trees."""
        edits: dict[str, Callable[[], Model]] = {}
        labels = {id(item): label for item, label, _ in model.parts()}

        def offer(name: str, put: Edit, *pieces: Chain) -> None:
            while name in edits:
                name += "'"
            edits[name] = lambda: Model(put(tuple(item for piece in pieces for item in piece)))

        for name, less in reductions(model):
            offer(f"drop {name}", lambda chain: chain, less.chain)
        for chain, put in _chains(model.chain):
            for index, item in enumerate(chain):
                label, head, tail = labels[id(item)], chain[:index], chain[index + 1 :]
                for name, new in self._replacements(item):
                    offer(f"{name} at {label}", put, head, new, tail)
            for gap in range(len(chain) + 1):
                before, after = [
                    _last_role(chain[:gap]),
                    *map(stage_of, chain[gap : gap + 1]),
                    Role.CHANNEL,
                ][:2]
                place = labels[id(chain[gap - 1])] if gap else "the start"
                for added in self._additions:
                    if before <= added.element.role <= after:
                        name = f"add {added.element.name} after {place}"
                        offer(name, put, chain[:gap], (added,), chain[gap:])
        return edits

    @cached_property
    def _additions(self) -> list[Part]:
        """Each element without branches, with the options that the catchment calls for."""
        parts = (
            part(element, tuple(n for n in options if element.options[n].called_for_by))
            for element, options in self.options.items()
        )
        return [item for item in parts if not item.branches]

    def _replacements(self, item: Part) -> Iterator[tuple[str, Chain]]:
        """The part with another option, another element in its place, or within a fork."""
        stores = [(part(e),) for e in self.options if e.role is Role.ROUTING and e.storages]
        for option in self.options.get(item.element, ()):
            changed = (
                altered(item, [name for name in item.options if name != option])
                if option in item.options
                else with_option(item, option)
            )
            if len(changed.branches) <= len(item.branches):
                yield f"option {option}", (changed,)
            for store in stores if len(changed.branches) > len(item.branches) else ():
                yield (
                    f"option {option} to {store[0].element.name}",
                    (altered(changed, branches=((), store)),),
                )
        for element, options in self.options.items():
            forms = (part(element, chosen) for chosen in ((), *((name,) for name in options)))
            if element.role is item.element.role and element != item.element and not item.zones:
                if form := next((f for f in forms if len(f.branches) == len(item.branches)), None):
                    yield f"swap for {element.name}", (altered(form, branches=item.branches),)
            elif (fork := part(element)).branches and not element.storages:
                if element.role is Role.SURFACE and item.element.role is Role.SOIL:
                    yield f"within {element.name}", (altered(fork, branches=((item,), ())),)
                if element.role is Role.JUNCTION and item.element.role is Role.ROUTING:
                    for beside in ((), *stores[:2]):
                        name = f"{element.name} beside {to_text(beside, values=False)}"
                        yield name, (altered(fork, branches=(beside, (item,))),)

    def mutant(self, parent: Model, mate: Model, rng: Random) -> Model:
        places = list(_chains(parent.chain))
        chain, put = rng.choices(places, [len(chain) + 0.5 for chain, _ in places])[0]
        gap, index = rng.randint(0, len(chain)), rng.randrange(max(len(chain), 1))
        head, item, tail = chain[:index], chain[index : index + 1], chain[index + 1 :]
        move = rng.choices(list(WEIGHTS), list(WEIGHTS.values()))[0]
        if move == "add" or not item:
            return Model(put((*chain[:gap], self._fresh(rng), *chain[gap:])))
        if move == "option" and (options := self.options.get(item[0].element)):
            if (option := rng.choice(options)) in item[0].options:
                changed = altered(item[0], [name for name in item[0].options if name != option])
            else:
                changed = self._filled(with_option(item[0], option), rng)
            return Model(put((*head, changed, *tail)))
        if move == "remove":
            return Model(put((*head, *rng.choice(item[0].branches or ((),)), *tail)))
        if move == "swap":
            fresh = altered(self._fresh(rng, item[0].element.role), branches=item[0].branches)
            return Model(put((*head, fresh, *tail)))
        if move == "branch":
            end = rng.randint(index + 1, len(chain))
            beside = (self._fresh(rng, Role.ROUTING),) if rng.random() < 0.7 else ()
            fork = part(SPLIT, branches=(beside, chain[index:end]), values={"share": 0.1})
            return Model(put((*head, fork, *chain[end:])))
        if move == "rewire" and not item[0].zones:
            chain, put = rng.choice(list(_chains(put((*head, *tail)))))
            gap = rng.randint(0, len(chain))
            return Model(put((*chain[:gap], *item, *chain[gap:])))
        return _crossed(parent.chain, mate.chain, rng) if move == "cross" else parent

    def _fresh(self, rng: Random, role: Role | None = None) -> Part:
        element = rng.choice([e for e in self.options if e.role is role] or list(self.options))
        options = self.options[element]
        chosen = (rng.choice(options),) if options and rng.random() < 0.35 else ()
        return self._filled(part(element, chosen), rng)

    def _filled(self, item: Part, rng: Random) -> Part:
        """Give a new second outflow somewhere to go."""
        if item.branches and not item.branches[-1]:
            return altered(item, branches=(*item.branches[:-1], (self._fresh(rng, Role.ROUTING),)))
        return item


def _last_role(chain: Chain) -> Role:
    return max(map(stage_of, walk(chain)), default=min(Role))


def _crossed(chain: Chain, mate: Chain, rng: Random) -> Model:
    """The parent with the mate's parts for a range of roles."""
    low, high = sorted(rng.sample(range(min(Role), Role.CHANNEL + 2), 2))

    taken = [altered(item) for item in mate if low <= stage_of(item) < high]
    before = [item for item in chain if stage_of(item) < low]
    return Model((*before, *taken, *(item for item in chain if stage_of(item) >= high)))
