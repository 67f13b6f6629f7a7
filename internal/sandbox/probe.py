"""Prints where this Python lives, a path a line: its program, its two prefixes, then its import path."""

import os
import sys

library = os.path.dirname(os.__file__)
kinds = ("site-packages", "dist-packages", "lib-dynload", "DLLs")
roots = tuple(p + os.sep for p in sys.path if p == library or os.path.basename(p) in kinds)
# Any other entry is the working folder or an editable install: the user's own files.
path = [p for p in sys.path if os.path.exists(p) and (p + os.sep).startswith(roots)]
found = [sys.executable, sys.base_prefix, sys.base_exec_prefix, *path]
sys.stdout.buffer.write(b"\0" + b"\n".join(os.fsencode(os.path.realpath(p)) for p in found))
