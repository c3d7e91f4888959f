# Sourced by the scripts in tools/. Installs what is missing and builds in $tree.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

tree=$root/build
configure_flags=()

packages=(
  g++ cmake ninja-build python3
  libdw-dev libeigen3-dev libfmt-dev libgmock-dev libgtest-dev libiberty-dev libmuparser-dev libpcre2-dev
  librapidcheck-dev libsqlite3-dev libxlsxwriter-dev libyaml-cpp-dev libzstd-dev nlohmann-json3-dev
  libcli11-dev libexpat1-dev libminizip-dev libutfcpp-dev opencl-c-headers
)

require_toolkit() {
  local folder
  for folder in "${CUDA_HOME:-}" "${CUDA_PATH:-}" /usr/local/cuda; do
    [[ -n $folder && -x $folder/bin/nvcc ]] && return
  done
  command -v nvcc >/dev/null && return
  echo "kprof: the CUDA toolkit was not found. Building needs version 12.8 or later, but no GPU." >&2
  echo "       Get it from https://developer.nvidia.com/cuda-downloads, or set CUDA_HOME to it." >&2
  exit 1
}

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "kprof: this is not Debian or Ubuntu; assuming the equivalents of: ${packages[*]}" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "${packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "kprof: packages are missing. As root, run: apt-get install ${missing[*]}" >&2
      exit 1
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

# build [TARGET...]
build() {
  require_toolkit
  install_packages
  if [[ ! -f $tree/build.ninja && ! -f $tree/Makefile ]]; then
    cmake -S "$root" -B "$tree" -G Ninja "${configure_flags[@]}"
  fi
  if [[ -n ${KPROF_WERROR:-} ]]; then cmake -B "$tree" -S "$root" -DKPROF_WERROR="$KPROF_WERROR"; fi
  cmake --build "$tree" --parallel "$(nproc)" ${1:+--target "$@"}
}
