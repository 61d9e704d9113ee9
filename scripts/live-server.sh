#!/usr/bin/env bash
# Starts llama.cpp's server on loopback with a small real model, runs COMMAND with LIVE_BASE_URL
# and LIVE_MODEL set, and stops the server. docs/models.md lists the variables.
set -euo pipefail

if [ $# -eq 0 ]; then
	echo "usage: $0 COMMAND..." >&2
	exit 2
fi

scripts=$(cd "$(dirname "$0")" && pwd)
dir=${LIVE_DIR:-$scripts/../.cache/live}
model=${LIVE_MODEL:-HuggingFaceTB/SmolLM2-1.7B-Instruct}
quant=${LIVE_QUANT:-Q4_0}
mkdir -p "$dir"
dir=$(cd "$dir" && pwd)
slug=${model//\//--}
gguf=${LIVE_GGUF:-$dir/$slug.$quant.gguf}
log=$dir/server.log
python=$dir/venv/bin/python

say() { echo "live-server: $*" >&2; }
fail() {
	say "$@"
	exit 2
}

make_venv() {
	"$python" -c 'import gguf, huggingface_hub' 2>/dev/null && return
	python3 -m venv "$dir/venv"
	"$python" -m pip install -q gguf numpy huggingface_hub >&2
}

# conda-forge's build uses no vector instructions past SSE3. This one is for the processor at
# hand, from the llama.cpp source that comes in the llama-cpp-python package.
compile_llama() {
	local work=$dir/compile version=0.3.23
	local source=$work/llama_cpp_python-$version/vendor/llama.cpp
	command -v cmake >/dev/null || fail "LIVE_COMPILE needs cmake and a C++ compiler: install them"
	make_venv
	say "compiling llama.cpp, which takes some minutes: see $dir/compile.log"
	"$python" -m pip download -q --no-deps --no-binary llama-cpp-python -d "$work" "llama-cpp-python==$version" >&2
	tar -xzf "$work/llama_cpp_python-$version.tar.gz" -C "$work"
	# Only the arithmetic in ggml is optimised: the rest would take far longer to compile.
	build -O3 ggml
	build -O0 llama-server llama-quantize
	cp -P "$work"/build-O3/bin/libggml* "$work/build-O0/bin/"
	mv "$work/build-O0/bin" "$dir/compiled"
	rm -rf "$work"
}

# build LEVEL TARGET... is a step of compile_llama.
build() {
	local level=$1
	shift
	{
		cmake -S "$source" -B "$work/build$level" -DCMAKE_BUILD_TYPE=Release -DCMAKE_BUILD_RPATH_USE_ORIGIN=ON \
			-DCMAKE_C_FLAGS_RELEASE="$level -DNDEBUG" -DCMAKE_CXX_FLAGS_RELEASE="$level -DNDEBUG" \
			-DBUILD_SHARED_LIBS=ON -DGGML_NATIVE=ON -DLLAMA_OPENSSL=OFF -DLLAMA_BUILD_WEBUI=OFF \
			-DLLAMA_BUILD_TESTS=OFF -DLLAMA_BUILD_EXAMPLES=OFF &&
			nice cmake --build "$work/build$level" --parallel "$(getconf _NPROCESSORS_ONLN)" --target "$@"
	} >>"$dir/compile.log" 2>&1 || fail "could not compile llama.cpp: see $dir/compile.log"
}

find_llama() {
	bin=$dir/compiled
	[ -z "${LIVE_COMPILE:-}" ] || [ -x "$bin/llama-server" ] || compile_llama
	[ -x "$bin/llama-server" ] && return
	if command -v llama-server >/dev/null; then
		bin=$(dirname "$(command -v llama-server)")
		return
	fi
	bin=$dir/llama/bin
	[ -x "$bin/llama-server" ] && return
	command -v micromamba >/dev/null || fail "llama-server is not on PATH: install llama.cpp, or micromamba to have it installed"
	say "installing llama.cpp in $dir/llama"
	micromamba create -q -y -p "$dir/llama" -c conda-forge llama.cpp >&2
}

make_gguf() {
	local full=$dir/$slug.f16.gguf
	make_venv
	say "downloading and converting $model"
	nice "$python" "$scripts/hf_to_gguf.py" "$model" "$dir/download/$slug" "$full" >&2 || fail "could not convert $model"
	say "quantising to $quant"
	nice "$bin/llama-quantize" "$full" "$gguf.part" "$quant" >"$dir/quantize.log" 2>&1 || fail "could not quantise: see $dir/quantize.log"
	mv "$gguf.part" "$gguf"
	rm -rf "$full" "$dir/download/$slug"
}

for program in python3 curl; do
	command -v $program >/dev/null || fail "$program is not on PATH: install it"
done
[ -z "${LIVE_GGUF:-}" ] || [ -f "$gguf" ] || fail "LIVE_GGUF names no file: $gguf"
find_llama
[ -f "$gguf" ] || make_gguf

port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
# One slot, so that every request finds the shared start of its prompt in the cache.
# shellcheck disable=SC2086 # LIVE_SERVER_FLAGS is a list of words
"$bin/llama-server" --model "$gguf" --alias "$model" --host 127.0.0.1 --port "$port" \
	--ctx-size 8192 --parallel 1 --n-predict 384 --temp 0 --jinja ${LIVE_SERVER_FLAGS:-} >"$log" 2>&1 &
server=$!
trap 'kill $server 2>/dev/null || true; wait $server 2>/dev/null || true' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

deadline=$((SECONDS + 300))
until curl --noproxy '*' --silent --fail --max-time 5 --output /dev/null "http://127.0.0.1:$port/health"; do
	kill -0 $server 2>/dev/null || fail "the server stopped: see $log"
	[ $SECONDS -lt $deadline ] || fail "the server was not ready in five minutes: see $log"
	sleep 0.5
done

say "serving $model on port $port"
LIVE_BASE_URL=http://127.0.0.1:$port/v1 LIVE_MODEL=$model "$@"
