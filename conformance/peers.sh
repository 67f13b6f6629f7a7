# shellcheck shell=bash
# Source this file to get $PYTHON, an interpreter that has the packages of requirements.txt.
# They go into a virtual environment outside the repository, and are installed again only when that file changes.

install_peers() {
  local requirements venv
  requirements="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)/requirements.txt"
  venv="${ARLARENA_PEERS:-${XDG_CACHE_HOME:-$HOME/.cache}/arlarena/peers}"
  # The copy is made last, so an interrupted installation is tried again.
  if [[ ! -x "$venv/bin/python" ]] || ! cmp -s "$requirements" "$venv/requirements.txt"; then
    echo "Installing the Python peers into $venv" >&2
    [[ -x "$venv/bin/pip" ]] || python3 -m venv "$venv" >&2 || return
    "$venv/bin/python" -m pip install --quiet --no-compile --disable-pip-version-check -r "$requirements" >&2 || return
    cp "$requirements" "$venv/requirements.txt" || return
  fi
  PYTHON="$(cd "$venv" && pwd)/bin/python"
  export PYTHON
}

install_peers
