#!/usr/bin/env bash
# Builds what a release offers for the desktop system that this runs on, into an empty folder:
#
#     scripts/release-desktop.sh SYSTEM FOLDER
#
# SYSTEM is a name such as linux-x86_64. FOLDER/files gets an archive of the programs and the wheel,
# and FOLDER/natives the library that goes into the jar.
set -euo pipefail
system=${1:?name the system} out=${2:?name the folder}
mkdir -p "$out/files" "$out/natives/$system"
out=$(cd "$out" && pwd)
cd "$(dirname "$0")/.."
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-target}
version=$(cargo pkgid -p wbc | sed 's/.*[#@]//')
target=$(rustc --print host-tuple)
built=$CARGO_TARGET_DIR/$target/release

declare -a build=(cargo build --target "$target") wheel=(maturin build) programs=(wbc wbc-gateway)
case $system in
  linux-*)
    # Zig links against glibc 2.17, so that the files also run on older systems than this one.
    build=(cargo zigbuild --target "$target.2.17")
    wheel+=(--zig --compatibility manylinux2014)
    library=libwbc_jni.so
    ;;
  macos-*) library=libwbc_jni.dylib ;;
  windows-*)
    # A user may not have the Visual C++ runtime. The gateway needs Unix.
    export RUSTFLAGS=-Ctarget-feature=+crt-static
    programs=(wbc.exe) library=wbc_jni.dll
    ;;
  *) echo "error: $system is not linux-CPU, macos-CPU or windows-CPU" >&2 && exit 2 ;;
esac

name=wbc-$version-$system
mkdir "$out/$name"
cp LICENSE-* "$out/$name"
for program in "${programs[@]}"; do
  # One at a time, or the command would get the features that the gateway's crates turn on.
  [[ $program == wbc-gateway ]] && package=$program || package=wbc-cli
  "${build[@]}" --locked --release -p "$package"
  cp "$built/$program" "$out/$name"
  "$out/$name/$program" demo
done
tar -C "$out" -cz "$name" >"$out/files/$name.tar.gz"
rm -r "${out:?}/$name"

"${build[@]}" --locked --release --manifest-path bindings/java/native/Cargo.toml
cp "$built/$library" "$out/natives/$system"
"${wheel[@]}" --locked --release --target "$target" --manifest-path bindings/python/Cargo.toml --out "$out/files"
