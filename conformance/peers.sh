# shellcheck shell=bash
# Source this file to get $PYTHON, an interpreter that has the packages of requirements.txt.
PYTHON="$("$(dirname "${BASH_SOURCE[0]}")/venv" peers "$(dirname "${BASH_SOURCE[0]}")/requirements.txt")" || return
export PYTHON
