"""`hydrobit models`."""

from pathlib import Path


def models(model: str | None = None, /, *, elements: Path | None = None) -> None:
    """List the models and elements, or show one model's equations, parameters and ranges.

    Parameters
    ----------
    model
        A name, a model.toml, or a structure typed as one line.
    elements
        A TOML file that declares elements of your own.
    """
    from hydrobit import models as language
    from hydrobit.cli.options import use_elements
    from hydrobit.cli.terminal import show_table

    use_elements(elements)
    if model is None:
        named = ((n, len(language.model(n).definitions), t) for n, t in language.NAMED.items())
        show_table(("Model", "Parameters", "Structure"), named)
        known = language.ELEMENTS.values()
        show_table(
            ("Element", "Does", "Options"),
            ((e.name, e.summary, ", ".join(e.options)) for e in known),
        )
        return
    chosen = language.model(model)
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
