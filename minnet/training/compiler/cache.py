"""Compiled code on disk.

Numba's own cache misses an edit to a function in another file, and fails on a damaged or
unwritable one. Here a file's name is a hash of all that went into it, and it carries a checksum.
"""

import contextlib
import hashlib
import os
import pickle
import sys
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core import compiler, registry, serialize
from numba.core.runtime import rtsys

from minnet.files import write_atomically


def platform() -> tuple[Any, ...]:
    processor = registry.cpu_target.target_context.codegen().magic_tuple()
    return sys.version, numba.__version__, np.__version__, processor


def load(name: str) -> Any:
    try:
        content = _path(name).read_bytes()
    except OSError:
        return None
    checksum, payload = content[:32], content[32:]
    if hashlib.sha256(payload).digest() != checksum:
        return None
    context = registry.cpu_target.target_context
    rtsys.initialize(context)  # all that loaded code needs of a context, which is slow to fill
    return compiler.CompileResult._rebuild(context, *pickle.loads(payload))


def save(name: str, result: Any) -> None:
    if result.library.has_dynamic_globals:  # It holds addresses that only this process knows.
        return
    payload = serialize.dumps(result._replace(type_annotation="")._reduce())
    with contextlib.suppress(OSError):  # The next run then compiles again.
        _path(name).parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_atomically(_path(name), hashlib.sha256(payload).digest() + payload)


def _path(name: str) -> Path:
    return Path(os.environ.get("MINNET_CACHE") or platformdirs.user_cache_dir("minnet"), name)
