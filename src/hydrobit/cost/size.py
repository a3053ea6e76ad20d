"""The size of a program in bits."""

import lzma
import zlib
from collections.abc import Iterable
from pathlib import Path

from hydrobit.errors import InputError

LARGEST = 256 << 20


def compressed_bits(paths: Iterable[Path]) -> int:
    """Bits of the files, and of those in the folders, compressed together.

    The shorter of Deflate, which suits short scripts, and LZMA. Neither has a header here,
    because a header is no part of a model. A file that is named twice counts once.
    """
    files: set[Path] = set()
    for path in paths:
        if not path.exists():
            raise InputError(f"There is no file {path}. Correct the model's list of files.")
        found = path.rglob("*") if path.is_dir() else [path]
        files |= {file.resolve() for file in found if file.is_file()}
    if sum(file.stat().st_size for file in files) > LARGEST:
        raise InputError(f"The model's files exceed {LARGEST >> 20} MB. List its code only.")
    # Sorted by content, so that the size does not depend on the files' names.
    content = b"".join(sorted(file.read_bytes() for file in files))
    deflated = zlib.compress(content, level=9, wbits=-15)
    packed = lzma.compress(content, lzma.FORMAT_RAW, filters=[{"id": lzma.FILTER_LZMA2}])
    return 8 * min(len(content), len(deflated), len(packed))
