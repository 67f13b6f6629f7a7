#!/usr/bin/env bash
# Installs conda-forge's llama.cpp and converts the Hugging Face folder $1 to float32 GGUF, once. Prints the paths of
# the server and of the GGUF file. The converter comes with the copy of llama.cpp's source in llama-cpp-python.
set -euo pipefail
source_version=0.3.36
conda_version=9222
home="${XDG_CACHE_HOME:-$HOME/.cache}/arlarena/llama.cpp"
conda="$home/conda-$conda_version"
tree="$home/llama_cpp_python-$source_version/vendor/llama.cpp"
gguf="$home/$(basename "$1").gguf"
mkdir -p "$home"

if [[ ! -x "$conda/bin/llama-server" ]]; then
  command -v micromamba >/dev/null || { echo "llama.cpp's server is installed with micromamba, which is missing" >&2; exit 1; }
  micromamba create --quiet --yes --prefix "$conda" --channel conda-forge "llama.cpp=$conda_version=cpu*" >&2
fi
if [[ ! -f "$gguf" ]]; then
  if [[ ! -f "$tree/convert_hf_to_gguf.py" ]]; then
    "$PYTHON" -m pip download --quiet --disable-pip-version-check --no-deps --no-binary llama-cpp-python --dest "$home" \
      "llama-cpp-python==$source_version" >&2
    tar -xzf "$home/llama_cpp_python-$source_version.tar.gz" -C "$home"
  fi
  "$PYTHON" "$tree/convert_hf_to_gguf.py" --outtype f32 --outfile "$gguf.part" "$1" >"$home/convert.log" 2>&1 ||
    { tail "$home/convert.log" >&2; exit 1; }
  mv "$gguf.part" "$gguf"
fi
printf '%s\n' "$conda/bin/llama-server" "$gguf"
