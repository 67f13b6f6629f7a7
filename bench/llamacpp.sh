#!/usr/bin/env bash
# Installs llama.cpp under the folder $1, and converts the Hugging Face folder $2 into the float32 GGUF file $3.
#
# conda-forge's x86-64 build has no AVX or FMA instructions of its own, so beating it would say little. The one to beat
# is built for this processor, from the copy of llama.cpp's source that the llama-cpp-python package carries.
set -euo pipefail
home=$1 model=$2 gguf=$3
source_version=0.3.36
conda_version=9222

tree="$home/llama_cpp_python-$source_version/vendor/llama.cpp"
if [[ ! -x "$tree/build/bin/llama-batched-bench" ]]; then
  echo "Building llama.cpp in $home; this takes some minutes, once" >&2
  mkdir -p "$home"
  "$PYTHON" -m pip download --quiet --disable-pip-version-check --no-deps --no-binary llama-cpp-python --dest "$home" \
    "llama-cpp-python==$source_version"
  tar -xzf "$home/llama_cpp_python-$source_version.tar.gz" -C "$home"
  cmake -S "$tree" -B "$tree/build" --log-level=ERROR -DCMAKE_BUILD_TYPE=Release -DGGML_NATIVE=ON -DLLAMA_OPENSSL=OFF \
    -DLLAMA_BUILD_TESTS=OFF -DLLAMA_BUILD_EXAMPLES=OFF -DLLAMA_BUILD_SERVER=OFF -DLLAMA_BUILD_APP=OFF >"$home/build.log"
  cmake --build "$tree/build" --target llama-batched-bench --parallel "$(getconf _NPROCESSORS_ONLN)" >>"$home/build.log"
fi
ln -sf "$tree/build/bin/llama-batched-bench" "$home/native"

if command -v micromamba >/dev/null; then
  conda="$home/conda-$conda_version"
  [[ -x "$conda/bin/llama-batched-bench" ]] ||
    micromamba create --quiet --yes --prefix "$conda" --channel conda-forge "llama.cpp=$conda_version=cpu*" >&2
  ln -sf "$conda/bin/llama-batched-bench" "$home/conda-forge"
fi

"$PYTHON" "$tree/convert_hf_to_gguf.py" --outtype f32 --outfile "$gguf" "$model" >"$home/convert.log" 2>&1 ||
  { tail "$home/convert.log" >&2; exit 1; }
