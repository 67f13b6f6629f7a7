#!/usr/bin/env bash
# Prints the path of a Python that has the official ALFWorld, which it installs when requirements.txt has changed.
# The planner is built from source, which needs a C++ compiler and make.
set -euo pipefail
requirements="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)/requirements.txt"
venv="${XDG_CACHE_HOME:-$HOME/.cache}/arlarena/alfworld-official"
# The copy is made last, so an interrupted installation is tried again.
if [[ ! -x "$venv/bin/python" ]] || ! cmp -s "$requirements" "$venv/requirements.txt"; then
  echo "Installing the official ALFWorld into $venv; building its planner takes minutes" >&2
  [[ -x "$venv/bin/pip" ]] || python3 -m venv "$venv" >&2
  # The planner's build calls plain "python".
  PATH="$venv/bin:$PATH" "$venv/bin/python" -m pip install --quiet --no-compile --disable-pip-version-check -r "$requirements" >&2
  cp "$requirements" "$venv/requirements.txt"
fi
echo "$venv/bin/python"
