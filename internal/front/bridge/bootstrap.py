# Runs as `python -c`. It is written so that any Python 3 can get as far as the version check.
import sys

if sys.hexversion < 0x03090000:
    sys.exit("it is Python " + sys.version.split()[0] + ", and 3.9 or later is needed")
if sys.path[:1] == [""]:
    del sys.path[0]  # a json.py in the working directory must not stand in for the real one

import importlib
import json
import os
from importlib.machinery import ModuleSpec
from types import ModuleType

# The binary's pipes move out of reach of print, input and subprocesses.
incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", 0)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
outgoing.write(b"\nquintain is ready\n")
sources = json.loads(incoming.readline())


class Embedded:
    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        is_package = name in ("quintain", "quintain.aicomp")
        # A loader needs no base class, and importlib.abc is slow to import.
        return ModuleSpec(name, self, is_package=is_package) if name in sources else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        module.__file__ = "<quintain>/" + module.__name__
        exec(compile(sources[module.__name__], module.__file__, "exec"), vars(module))


sys.meta_path.insert(0, Embedded())
importlib.import_module("quintain.aicomp._child").main(incoming, outgoing)
