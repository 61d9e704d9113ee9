# Runs as `python -c`. It is written so that any Python can get as far as the version check.
import sys

if sys.version_info < (3, 9):
    sys.exit("it is Python %d.%d, and 3.9 or later is needed" % sys.version_info[:2])
if sys.path[:1] == [""]:
    del sys.path[0]  # a json.py in the working directory must not stand in for the real one

import importlib.machinery
import json
import os

# The binary's pipes move out of reach of print, input and subprocesses.
incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", 0)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
outgoing.write(b"\nquintain is ready\n")
sources = json.loads(incoming.readline())


class Embedded:
    def find_spec(self, name, path=None, target=None):
        if name in sources:
            return importlib.machinery.ModuleSpec(name, self, is_package=name in ("quintain", "quintain.aicomp"))

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        module.__file__ = "<quintain>/" + module.__name__
        exec(compile(sources[module.__name__], module.__file__, "exec"), vars(module))


sys.meta_path.insert(0, Embedded())
importlib.import_module("quintain.aicomp._child").main(incoming, outgoing)
