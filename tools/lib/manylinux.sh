# Sourced by tools/wheel, after build.sh. A compiler and kprof's libraries for glibc 2.28, in the folder $manylinux.

conda_tools=(
  gxx_impl_linux-64=12.4 sysroot_linux-64=2.28 cmake ninja
  python=3.12 python-build scikit-build-core=1.1 auditwheel=6.6 patchelf
)
# Later builds of SQLite may need ICU.
conda_libraries=(
  cli11=2.4 eigen=3.4 elfutils=0.193 expat=2 fmt=9.1 libsqlite=3.50 nlohmann_json=3.11 pcre2-static=10 utfcpp=3.2
  opencl-headers yaml-cpp-static=0.8 zlib=1 zstd-static=1
)
source_packages=(libiberty libxlsxwriter muparser)

# A change to the recipe gives another folder.
recipe=$(cat "${BASH_SOURCE[0]}" "$root/cmake/wheel_libraries/CMakeLists.txt" | sha256sum)
manylinux=${XDG_CACHE_HOME:-$HOME/.cache}/kprof/manylinux-${recipe:0:8}

export CC=$manylinux/bin/x86_64-conda-linux-gnu-gcc CXX=$manylinux/bin/x86_64-conda-linux-gnu-g++
export CMAKE_GENERATOR=Ninja CMAKE_PREFIX_PATH=$manylinux
unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH PYTHONPATH

# unpack_sources FOLDER: from the machine's own mirrors, with no change to its settings for apt.
unpack_sources() (
  mkdir -p "$1/apt/partial" && cd "$1"
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Created-By: Packages' \
    "Origin: $(dpkg-vendor --query Vendor)" | sort -u >sources.list
  [[ -s sources.list ]] || fail "apt has no lists of packages." "As root, run: apt-get update"
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null
             -o "Dir::State::Lists=$PWD/apt" -o "Dir::Cache=$PWD/apt" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update
  "${apt[@]}" source "${source_packages[@]}" >/dev/null
)

keep_notices() {
  local name unpacked
  for name in "${conda_libraries[@]%=*}"; do
    unpacked=$(sed -n 's/^ *"extracted_package_dir": "\(.*\)",$/\1/p' "$manylinux/conda-meta/$name"-[0-9]*.json)
    [[ -d $unpacked/info/licenses ]] || continue
    mkdir -p "$manylinux/notices/conda-forge"
    cp -r "$unpacked/info/licenses" "$manylinux/notices/conda-forge/$name"
  done
}

# prepare_manylinux SCRATCH_FOLDER
prepare_manylinux() {
  PATH=$manylinux/bin:$PATH
  [[ -f $manylinux/complete ]] && return
  rm -rf "$manylinux"
  micromamba create --yes --prefix "$manylinux" --override-channels --channel conda-forge \
    "${conda_tools[@]}" "${conda_libraries[@]}" >/dev/null
  keep_notices
  # It would put this folder on the run path of everything that is linked.
  rm "$("$CXX" -print-file-name=specs)"
  unpack_sources "$1/sources"
  cmake --log-level=WARNING -S "$root/cmake/wheel_libraries" -B "$1/libraries" -DSOURCES="$1/sources" --install-prefix "$manylinux"
  cmake --build "$1/libraries" --target install >"$1/log" || { cat "$1/log" >&2; exit 1; }
  touch "$manylinux/complete"
}
