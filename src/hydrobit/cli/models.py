"""`hydrobit models`."""

from typing import Unpack

from hydrobit.fitting.settings import ElementOptions
lazy from hydrobit.cli.terminal import show_table
lazy from hydrobit.models import source
lazy from hydrobit.models.named import NAMED


def models(model: str | None = None, /, **options: Unpack[ElementOptions]) -> None:
    """List the models and elements, or show one model's equations, parameters and ranges.

    Parameters
    ----------
    model
        A name, a model.toml, or a structure typed as one line.
    """
    if model is None:
        named = ((n, len(source.model(n).definitions), t) for n, t in NAMED.items())
        show_table(("Model", "Parameters", "Structure"), named)
        known = source.library_with(options.get("elements")).values()
        show_table(
            ("Element", "Does", "Options"),
            ((e.name, e.summary, ", ".join(e.options)) for e in known),
        )
        return
    chosen = source.model(model, **options)
    print(f"{chosen.name + ': ' if chosen.name else ''}{chosen.structure}\n")
    for item, label, _ in chosen.parts():
        print(f"{label}: {item.element.summary}. After {item.element.source}.")
        print("".join(f"    {line}\n" for line in item.equations.for_reading().lines()))
    print("Fluxes are in mm a day, storages in mm, and dt in days.\n")
    values = chosen.parameters
    show_table(
        ("Parameter", "Value", "From", "To", "Unit", "Meaning"),
        (
            (name, values.get(name), "one step" if p.duration else p.low, p.high, p.unit, p.meaning)
            for name, p in chosen.definitions.items()
        ),
    )
