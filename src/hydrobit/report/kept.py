"""Text that is the same for every page and slow to make, kept in the user's cache folder."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256

from platformdirs import user_cache_path

from hydrobit.errors import HydrobitError
from hydrobit.runtime.files import write_text


def kept(key: str, make: Callable[[], str]) -> str:
    """What `make` returns, which must depend only on `key`. A read-only cache just costs time."""
    path = user_cache_path("hydrobit") / "pages" / sha256(key.encode()).hexdigest()[:32]
    with suppress(OSError):
        return path.read_text("utf-8")
    text = make()
    with suppress(HydrobitError):
        write_text(path, text)
    return text
