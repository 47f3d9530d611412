#!/usr/bin/env bash
# Usage: shared_library_test.sh libtenon.so [libtenon_runtime.so]
# Checks the libraries' size, exports, dependencies and lack of static initializers.
set -euo pipefail
header=$(dirname "${BASH_SOURCE[0]}")/../../include/tenon/c_api.h
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

fail() {
  echo "$*" >&2
  exit 1
}

grep -oP '^[a-z][^(]* \Ktenon_\w+(?=\()' "$header" | sed 's/$/@@TENON_0/' | sort >"$scratch/declared"
nm --dynamic --defined-only "$1" | awk '$2 != "A" { print $3 }' | sort >"$scratch/exported"
diff "$scratch/declared" "$scratch/exported" || fail "$1 must export just what c_api.h declares"
[[ $(readelf --dynamic "$1") == *'soname: [libtenon.so.0]'* ]] || fail "$1 is not versioned"

bytes=0
for library in "$@"; do
  strip -o "$scratch/stripped" "$library"
  bytes=$((bytes + $(stat --format=%s "$scratch/stripped")))
  if nm "$library" | grep _GLOBAL__sub_I_; then
    fail "$library has those static initializers"
  fi
  if readelf --dynamic "$library" | grep -E 'NEEDED.*lib(hwy|LLVM|MLIR|protobuf|tcmalloc)'; then
    fail "$library must not need that"
  fi
done
echo "The stripped runtime has $bytes bytes"
((bytes < 8000000)) || fail "That is over 8 MB"
