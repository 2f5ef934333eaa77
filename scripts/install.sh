#!/usr/bin/env bash
# Installs tools unless they are there already. Several of these can run at once.
#
#     scripts/install.sh debian PROGRAM_OR_FILE PACKAGE...
#     folder=$(scripts/install.sh cargo CRATE@VERSION [ARGUMENT OF cargo install]...)
#     folder=$(scripts/install.sh npm PACKAGE@VERSION...)
#     folder=$(scripts/install.sh pip PACKAGE==VERSION...)
#     folder=$(scripts/install.sh conda PACKAGE=VERSION...)
#
# The last four install under ~/.cache, and print the folder that holds the programs.
set -euo pipefail
exec 3>&1 1>&2
cache=${XDG_CACHE_HOME:-$HOME/.cache}/wbc-tools
mkdir -p "$cache"

debian() (
  proof=$1
  is_installed() { [[ $proof == /* && -e $proof ]] || command -v "$proof" >/dev/null; }
  is_installed && exit
  exec 5>"$cache/apt.lock"
  flock 5
  is_installed && exit
  declare -a apt=(apt-get -qq -o DPkg::Lock::Timeout=600)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  "${apt[@]}" update
  "${apt[@]}" install -y --no-install-recommends "${@:2}" >/dev/null
)

# These tools run for seconds, so an unoptimised build is the quickest in all.
from_cargo() {
  env -u CARGO_TARGET_DIR -u RUSTFLAGS \
    CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_DEBUG=false \
    cargo install --quiet --locked --root "$root" "$@"
}

from_npm() {
  debian npm npm
  npm install --silent --no-audit --no-fund --prefix "$root" "$@"
  ln -s node_modules/.bin "$root/bin"
}

from_pip() {
  python3 -c 'import ensurepip' 2>/dev/null || debian /usr/share/doc/python3-venv python3-venv
  python3 -m venv "$root"
  "$root/bin/pip" install --quiet --disable-pip-version-check "$@"
}

from_conda() {
  command -v micromamba >/dev/null || {
    echo "error: $* comes from conda-forge: install micromamba"
    exit 1
  }
  micromamba create -q -y -p "$root" -c conda-forge "$@"
}

if [[ ${1:-} == debian ]] && (($# > 2)); then
  debian "${@:2}"
elif [[ ${1:-} =~ ^(cargo|npm|pip|conda)$ ]] && (($# > 1)); then
  root=$cache/${2//[^[:alnum:].]/-}-$(cksum <<<"$*" | cut -d' ' -f1)
  exec 4>"$root.lock"
  flock 4
  if [[ ! -f $root/done ]]; then
    rm -rf "$root"
    "from_$1" "${@:2}"
    touch "$root/done"
  fi
  echo "$root/bin" >&3
else
  echo "usage: $0 debian PROGRAM_OR_FILE PACKAGE... | cargo CRATE@VERSION [ARGUMENT]... | npm|pip|conda PACKAGE..."
  exit 2
fi
