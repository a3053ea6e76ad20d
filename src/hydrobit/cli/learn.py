"""`hydrobit learn`."""

from pathlib import Path
from typing import Unpack

from hydrobit.cli.options import Flag
from hydrobit.fitting.settings import LearnOptions
lazy from hydrobit.cli.terminal import progress_bar
lazy from hydrobit.regional import learning


def learn(
    folder: Path,
    /,
    *,
    out: Path,
    about: str = "",
    from_scratch: Flag = False,
    scheduler: str | None = None,
    **options: Unpack[LearnOptions],
) -> None:
    """Learn a prior from many catchments, for discover and batch to use with --prior.

    Parameters
    ----------
    folder
        A folder with a file for each catchment, a manifest, or a CAMELS-US or Caravan tree.
    out
        The JSON file to write.
    about
        A note to keep in the file, such as the data's source.
    from_scratch
        Start from what the elements declare, and not from the prior that comes with hydrobit.
    scheduler
        The address of a Dask scheduler. By default the work runs on this machine's cores.
    """
    with progress_bar("Learning") as options["progress"]:
        learning.learn(
            folder, out=out, about=about, from_scratch=from_scratch, scheduler=scheduler, **options
        )
    print(f"Saved in {out}. Use it with --prior {out}.")
