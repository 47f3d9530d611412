#!/usr/bin/env bash
# Usage: install_test.sh BUILD
# Installs a build, moves the prefix, and builds hosts against it with the system's compilers.
set -euo pipefail
build=$(readlink -f "$1")
# shellcheck source=tests/package/hosts.sh
source "$(dirname "${BASH_SOURCE[0]}")/hosts.sh"

cmake --install "$build" --prefix "$scratch/first" >/dev/null
mv first prefix
if grep -rIlF -e "$build" -e "$root" prefix; then
  echo "Those files name the build or the source folder" >&2
  exit 1
fi
prefix/bin/tenon compile host/classifier.mlir -o classifier.tnb

cmake -S host -B cmake -G Ninja -DCMAKE_PREFIX_PATH="$scratch/prefix" >/dev/null
cmake --build cmake
classifies cmake/classify classifier.tnb
classifies cmake/classify_c classifier.tnb
classifies cmake/own_abseil classifier.tnb
cmake/compile host/custom_ops.mlir custom_ops.tnb cmake/libcustom_ops.so
prefix/bin/tenon run custom_ops.tnb --plugin cmake/libcustom_ops.so --input 'x=[[1], [3]]' | grep 60

PKG_CONFIG_PATH=$(find "$scratch/prefix" -name pkgconfig)
LD_LIBRARY_PATH=$(pkg-config --variable=libdir --with-path="$PKG_CONFIG_PATH" tenon)
export PKG_CONFIG_PATH LD_LIBRARY_PATH
read -ra c_flags < <(pkg-config --cflags --libs tenon)
cc -std=c99 -Wall -Wextra -Wpedantic -Werror host/classify.c "${c_flags[@]}" -o from_c
classifies ./from_c classifier.tnb
read -ra flags < <(pkg-config --cflags --libs tenon-runtime)
c++ -std=c++20 cmake/CMakeFiles/classify.dir/classify.cc.o "${flags[@]}" -o from_cxx
classifies ./from_cxx classifier.tnb
