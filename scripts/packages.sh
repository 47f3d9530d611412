# shellcheck shell=bash disable=SC2034
# The Debian 12 packages that Tenon needs, and how the scripts install them.

runtime_packages=(
  libflatbuffers-dev libxxhash-dev
  libabsl-dev libeigen3-dev libhwy-dev libtbb-dev
  libfarmhash-dev libhighwayhash-dev libprotozero-dev libre2-dev libunistring-dev
  libgif-dev libjpeg62-turbo-dev libpng-dev rapidjson-dev
)

build_packages=(
  ccache clang-22 cmake g++ lld-22 ninja-build pkg-config
  # LLVM's and MLIR's CMake packages fail unless all the tools that they name exist.
  clang-tools-22 libmlir-22-dev llvm-22-dev llvm-22-tools mlir-22-tools libzstd-dev zlib1g-dev
  libisal-dev libprotobuf-dev libsnappy-dev protobuf-compiler
  flatbuffers-compiler "${runtime_packages[@]}"
  libcli11-dev libgoogle-perftools-dev libzip-dev
)

test_packages=(
  libbenchmark-dev libclang-rt-22-dev libgmock-dev libgtest-dev python3 python3-numpy
  pybind11-dev python3-dev
  clang-format-22 clang-tidy-22 flake8 mypy shellcheck
)

# For scripts/check-packaging.
packaging_packages=(
  dpkg-dev file git mmdebstrap python3-pip python3-setuptools python3-venv python3-wheel qemu-user
)

fail() {
  echo "$*" >&2
  exit 1
}

# Says which of the packages in its arguments are missing, and installs those.
install_missing() {
  command -v dpkg-query >/dev/null ||
    fail "This script is for Debian 12. Elsewhere, install the likes of these and use CMake: $*"

  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat='<${db:Status-Status}>' "$package" 2>/dev/null) == \
      *'<installed>'* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing the missing packages: ${missing[*]}"
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "That needs root or sudo."
    as_root=(sudo)
  fi
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get --quiet
    --option DPkg::Lock::Timeout=300)
  # One broken source fails the update, even if no package here comes from it.
  "${apt[@]}" update || echo "Going on with the package lists that could be read." >&2
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" ||
    fail "The installation failed. LLVM 22 needs bookworm-security among apt's sources."
}
