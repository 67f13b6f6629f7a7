#!/usr/bin/env bash
# Links llama.cpp's builds into the folder $1, and converts the Hugging Face folder $2 into $3/TYPE.gguf for each TYPE that follows.
#
# conda-forge's x86-64 build has no AVX or FMA instructions of its own, so beating it would say little. The one to beat
# is built for this processor.
set -euo pipefail
home=$1 model=$2 out=$3

tree="$(conformance/llamacpp source)"
if [[ ! -x "$tree/build/bin/llama-batched-bench" ]]; then
  echo "Building llama.cpp in $tree; this takes some minutes, once" >&2
  cmake -S "$tree" -B "$tree/build" --log-level=ERROR -DCMAKE_BUILD_TYPE=Release -DGGML_NATIVE=ON -DLLAMA_OPENSSL=OFF -DCMAKE_CXX_FLAGS=-w \
    -DLLAMA_BUILD_TESTS=OFF -DLLAMA_BUILD_EXAMPLES=OFF -DLLAMA_BUILD_SERVER=OFF -DLLAMA_BUILD_APP=OFF >"$tree/build.log"
  cmake --build "$tree/build" --target llama-batched-bench --parallel "$(getconf _NPROCESSORS_ONLN)" >>"$tree/build.log"
fi
mkdir -p "$home"
ln -sf "$tree/build/bin/llama-batched-bench" "$home/native"

if command -v micromamba >/dev/null; then
  conda="$(conformance/llamacpp conda)"
  ln -sf "$conda/llama-batched-bench" "$home/conda-forge"
fi
for type in "${@:4}"; do
  conformance/llamacpp gguf "$model" "$out/$type.gguf" "$type"
done
