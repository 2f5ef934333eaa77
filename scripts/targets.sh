#!/usr/bin/env bash
# Sets up the targets that are named, and prints the variables that cargo needs for them:
#
#     eval "$(scripts/targets.sh [TARGET]...)"
#
# With no argument they are aarch64 Linux and the Cortex-M0+. Targets that rustup has installed are
# used as they are. Otherwise their standard libraries are built once, under ~/.cache, from
# conda-forge's rust-src, which leaves the installed toolchain untouched. Several of these can run at once.
set -euo pipefail
exec 3>&1 1>&2
# `eval` does not see this script's status, only that of the last line that it prints.
trap '(($? == 0)) || echo false >&3' EXIT
install=$(dirname "$0")/install.sh
version=$(rustc -V | cut -d' ' -f2)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/wbc-targets/$version
library=$cache/source/lib/rustlib/src/rust/library
mkdir -p "$cache"

# Sets one of cargo's variables for $target, both here and for the caller.
set_variable() {
  local name=CARGO_TARGET_${target^^}_$1
  export "${name//[-.]/_}=$2"
  printf 'export %s=%q\n' "${name//[-.]/_}" "$2" >&3
}

# Takes the names of the CPU in GNU's triple, in Debian and in qemu. A native build needs none of this.
linux_tools() {
  local triple=$1 debian=$2 qemu=qemu-$3
  [[ $target == "$(rustc --print host-tuple)" ]] && return
  "$install" debian "$triple-gcc" "gcc-$triple" "libc6-dev-$debian-cross"
  "$install" debian "$qemu" qemu-user
  set_variable LINKER "$triple-gcc"
  set_variable RUNNER "${4:-$qemu -L /usr/$triple}"
}

fetch_source() {
  [[ -f $library/Cargo.lock ]] && return
  command -v micromamba >/dev/null || {
    echo "error: no standard library for $target: run 'rustup target add $target', or install micromamba"
    exit 1
  }
  micromamba create -q -y -p "$cache/source" -c conda-forge "rust-src=$version"
}

# Takes cargo's command, the optimisation level, the library's topmost crate, and its features.
standard_library() {
  local command=$1 level=$2 package=$3 features=${4:-}
  local build=$cache/build/$target installed=$cache/sysroot/lib/rustlib/$target/lib
  [[ -d $(rustc --print target-libdir --target "$target") ]] && return
  (
    flock 4
    [[ -f $cache/$target.done ]] && exit
    (flock 5 && fetch_source) 5>"$cache/source.lock"
    # Link-time optimisation needs the bitcode, and is used only with an optimised library.
    flags="-Zforce-unstable-if-unmarked -Awarnings"
    ((level == 0)) || flags+=" -Cembed-bitcode=yes"
    mkdir -p "$installed/self-contained"
    RUSTC_BOOTSTRAP=1 RUSTFLAGS=$flags __CARGO_DEFAULT_LIB_METADATA=xstd CARGO_PROFILE_RELEASE_OPT_LEVEL=$level \
      cargo "$command" --quiet --release --locked --target "$target" --target-dir "$build" \
      --features "$features" --manifest-path "$library/$package/Cargo.toml"
    find "$build/$target/release/deps" \( -name '*.rlib' -o -name '*.rmeta' \) -exec cp -t "$installed" {} +
    if [[ $target == wasm32-wasip1 ]]; then
      "$install" debian /usr/lib/wasm32-wasi/libc.a wasi-libc
      cp /usr/lib/wasm32-wasi/{crt1-command.o,crt1-reactor.o,libc.a} "$installed/self-contained"
    fi
    touch "$cache/$target.done"
    rm -r "$build"
  ) 4>"$cache/$target.lock"
  set_variable RUSTFLAGS "--sysroot=$cache/sysroot"
  set_variable RUSTDOCFLAGS "--sysroot=$cache/sysroot"
}

(($#)) || set -- thumbv6m-none-eabi aarch64-unknown-linux-gnu
for target; do
  # A library is optimised only where its target is measured or shipped.
  case $target in
    thumbv*-none-eabi*)
      "$install" debian qemu-system-arm qemu-system-arm
      standard_library build 3 alloc compiler-builtins-mem
      ;;
    riscv32*-unknown-none-elf)
      "$install" debian qemu-system-riscv32 qemu-system-misc
      standard_library build 3 alloc compiler-builtins-mem
      ;;
    msp430-none-elf)
      "$install" debian mspdebug mspdebug
      standard_library build 3 alloc compiler-builtins-mem
      # Debian has no gcc for this core, and rustc's own linker needs none.
      set_variable LINKER "$(rustc --print sysroot)/lib/rustlib/$(rustc --print host-tuple)/bin/gcc-ld/ld.lld"
      ;;
    aarch64-unknown-linux-gnu)
      linux_tools aarch64-linux-gnu arm64 aarch64 "$(realpath "$(dirname "$0")")/run-aarch64.sh"
      standard_library build 3 test std/panic-unwind
      ;;
    armv7-unknown-linux-gnueabihf)
      linux_tools arm-linux-gnueabihf armhf arm
      standard_library build 0 test std/panic-unwind
      ;;
    s390x-unknown-linux-gnu)
      linux_tools s390x-linux-gnu s390x s390x
      standard_library build 0 test std/panic-unwind
      ;;
    wasm32-unknown-unknown)
      standard_library build 3 std
      ;;
    wasm32-wasip1)
      "$install" debian node nodejs
      standard_library build 3 test
      ;;
    x86_64-linux-android)
      # The library's shared form needs an NDK to link, and nothing uses it.
      CARGO_TARGET_X86_64_LINUX_ANDROID_LINKER=true standard_library build 0 std panic-unwind
      ;;
    x86_64-pc-windows-gnu)
      "$install" debian x86_64-w64-mingw32-gcc gcc-mingw-w64-x86-64-win32
      standard_library build 0 test std/panic-unwind
      ;;
    # These get metadata alone, which serves `cargo check` and `cargo clippy` with no linker or SDK.
    *-pc-windows-* | *-apple-* | *-linux-android*)
      standard_library check 0 test std/panic-unwind
      ;;
    *)
      echo "error: this script does not know the target $target"
      exit 2
      ;;
  esac
done
