"""What is the same in every run and slow to make, kept in the user's cache folder."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from platformdirs import user_cache_path

from hydrobit.errors import HydrobitError
from hydrobit.runtime.files import write


def cache_path(key: str) -> Path:
    return user_cache_path("hydrobit") / sha256(key.encode()).hexdigest()[:32]


def cached_bytes(key: str, make: Callable[[], bytes]) -> bytes:
    """What `make` returns, which must depend only on `key`.

    An entry starts with the digest of its key and content, so a damaged, misplaced or read-only
    one just costs time.
    """
    name, path = sha256(key.encode()), cache_path(key)
    with suppress(OSError):
        entry = path.read_bytes()
        if entry[:32] == sha256(name.digest() + entry[32:]).digest():
            return entry[32:]
    content = make()
    with suppress(HydrobitError):
        write(path, sha256(name.digest() + content).digest() + content, durable=False)
    return content


def disk_cache(key: str, make: Callable[[], str]) -> str:
    return cached_bytes(key, lambda: make().encode()).decode()
