#!/usr/bin/env bash
# Installs the SkyRL server of requirements.txt into an environment of its own, and prints that folder.
set -euo pipefail

requirements="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)/requirements.txt"
home="${ARLARENA_SKYRL:-${XDG_CACHE_HOME:-$HOME/.cache}/arlarena/skyrl}"

# SkyRL does not import under Python 3.11. Given a bare version, uv finds or fetches it.
find_python() {
  local candidate
  for candidate in python3.12 python3.13 "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.1[23].*/bin/python; do
    if "$candidate" -c 'import sys; print(sys.executable)' 2>/dev/null; then
      return
    fi
  done
  echo 3.12
}

# The copy is made last, so an interrupted installation is tried again.
if ! cmp -s "$requirements" "$home/requirements.txt"; then
  echo "Installing SkyRL into $home" >&2
  {
    python3 -m venv "$home/uv"
    "$home/uv/bin/pip" install --quiet --disable-pip-version-check uv==0.13.15
    export UV_SYSTEM_CERTS=1
    "$home/uv/bin/uv" venv --quiet --clear --python "$(find_python)" "$home/venv"
    "$home/uv/bin/uv" pip install --quiet --python "$home/venv" -r "$requirements"
  } >&2
  cp "$requirements" "$home/requirements.txt"
fi
echo "$home"
