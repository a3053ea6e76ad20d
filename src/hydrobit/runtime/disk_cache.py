"""Text that is the same for every page and slow to make, kept in the user's cache folder."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256

from platformdirs import user_cache_path

from hydrobit.errors import HydrobitError
from hydrobit.runtime.files import write


def disk_cache(key: str, make: Callable[[], str]) -> str:
    """What `make` returns, which must depend only on `key`.

    An entry starts with its own digest, so a damaged or read-only cache just costs time.
    """
    path = user_cache_path("hydrobit") / "texts" / sha256(key.encode()).hexdigest()[:32]
    with suppress(OSError):
        entry = path.read_bytes()
        if entry[:32] == sha256(entry[32:]).digest():
            return entry[32:].decode()
    text = make()
    with suppress(HydrobitError):
        write(path, sha256(text.encode()).digest() + text.encode())
    return text
