# shellcheck shell=bash
# Installs what the machine lacks, and builds. Sourced by the scripts beside it, from the checkout's root.

venv=$PWD/build/venv

say() { echo "==> $*" >&2; }

# Prints the comment at the top of the running script, and ends it.
help_and_exit() {
  sed -n '2,/^set/s/^# \?//p' "tools/${0##*/}"
  exit
}

packages_in() {
  local group
  for group; do awk -v group="$group" '$1 == group { for (i = 2; i <= NF; i++) print $i }' tools/packages.txt; done
}

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

# usage: install_packages GROUP...
install_packages() {
  local name choice missing=() available=()
  if ! command -v apt-get >/dev/null; then
    say "This is neither Debian nor Ubuntu, so nothing is installed. tools/packages.txt lists what is needed."
    return
  fi
  for name in $(packages_in "$@"); do
    # shellcheck disable=SC2016  # the braces are for dpkg-query
    grep -qx installed < <(tr '|' '\n' <<<"$name" | xargs dpkg-query -W -f '${db:Status-Status}\n' 2>/dev/null) ||
      missing+=("$name")
  done
  ((${#missing[@]})) || return 0
  say "Installing with apt-get: ${missing[*]}"
  as_root apt-get update -qq
  for name in "${missing[@]}"; do
    for choice in ${name//|/ }; do
      if [[ $(LC_ALL=C apt-cache policy "$choice") =~ Candidate:\ [0-9] ]]; then
        available+=("$choice")
        continue 2
      fi
    done
    say "This system has no package $name; what needs it will fail or be skipped."
  done
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${available[@]}" >/dev/null
}

# usage: install_from_pypi GROUP [FOLDER]
# Without a folder, into an environment that also sees the system's modules.
install_from_pypi() {
  local wanted
  wanted=$(packages_in "$1" | xargs)
  [[ $(cat "$venv/$1" 2>/dev/null) != "$wanted" ]] || return 0
  say "Installing from PyPI into ${2:-build/venv}: $wanted"
  [[ -x $venv/bin/pip ]] || /usr/bin/python3 -m venv --system-site-packages "$venv"
  xargs "$venv/bin/pip" install --quiet --disable-pip-version-check ${2:+--upgrade --no-warn-conflicts --target "$2"} <<<"$wanted"
  echo "$wanted" >"$venv/$1"
}

# A second loader, validation layer and lavapipe, years newer than Debian's. Tests skip without them.
provide_current_vulkan() {
  if [[ -x build/vulkan-1.4/bin/vkcube ]] || ! command -v micromamba >/dev/null; then return; fi
  say "Installing from conda-forge into build/vulkan-1.4: $(packages_in conda-test | xargs)"
  packages_in conda-test | xargs micromamba create --quiet --yes -p "$PWD/build/vulkan-1.4" -c conda-forge ||
    say "That failed, so the tests on loader 1.4 will be skipped."
}

has_gpu() { [[ -e /dev/nvidiactl ]]; }

provide_nvcc() {
  if command -v nvcc >/dev/null || [[ -x /usr/local/cuda/bin/nvcc ]]; then return; fi
  install_from_pypi pip-cuda
  local toolkit=("$venv"/lib/python*/site-packages/nvidia/cu13)
  export PATH=${toolkit[0]}/bin:$PATH LD_LIBRARY_PATH=${toolkit[0]}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  export LIBRARY_PATH=${toolkit[0]}/lib${LIBRARY_PATH:+:$LIBRARY_PATH}
}

# Machine code for this machine's GPU alone is several times quicker to build than for all.
gpu_architecture() {
  local capability
  capability=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | head -n 1) || true
  if [[ $capability =~ ^[0-9]+\.[0-9]$ ]]; then echo "${capability/./}"; else echo 90; fi
}

# usage: build FOLDER PREFIX [MESON OPTION...]
build() {
  local folder=$1 prefix=$PWD/$2
  shift 2
  say "Building in $folder"
  [[ -f $folder/build.ninja ]] ||
    meson setup "$folder" --prefix "$prefix" --libdir lib "-Dgpu_architectures=$(gpu_architecture)" "$@"
  ninja -C "$folder" -j "$(nproc)"
  meson install -C "$folder" --no-rebuild --quiet
}

# The build that tools/test and tools/lint share. In CI, warnings are errors.
build_with_tests() {
  provide_nvcc
  build build/test build/prefix -Dtests=true -Dcuda=enabled "-Dwerror=$([[ ${CI:-} ]] && echo true || echo false)"
}
