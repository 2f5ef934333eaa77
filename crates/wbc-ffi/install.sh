#!/usr/bin/env bash
# Builds the C library for an ELF system, such as Linux, and installs it with its header:
#
#     crates/wbc-ffi/install.sh [--small] PREFIX [FEATURES]
#
# FEATURES are joined by commas, and are all that a device can use by default. On x86-64, `--small`
# gives up speed for size. $TARGET, $PROFILE and $STRIP override the defaults below. $DESTDIR goes before
# PREFIX. No installed file names the prefix, so it can be moved.
set -euo pipefail
crate=$(realpath "$(dirname "$0")")
is_small=false
if [[ ${1:-} == --small ]]; then
  is_small=true
  shift
fi
if (($# < 1 || $# > 2)) || [[ $1 == -* ]]; then
  echo "usage: $0 [--small] PREFIX [FEATURES]" >&2
  exit 2
fi
prefix=$(realpath -m "${DESTDIR:+$DESTDIR/}$1")
features=${2:-client,envelope,space,spnbox,wem,bigkey}
target=${TARGET:-$(rustc --print host-tuple)}
profile=device
defines=
[[ ! ,$features, =~ ,(std|server), ]] || profile=release
[[ ! ,$features, =~ ,(client|server), ]] || defines='\n#define WBC_CLIENT 1'
[[ ,$features, != *,server,* ]] || defines+='\n#define WBC_SERVER 1'
profile=${PROFILE:-$profile}
target_dir=$(realpath -m "${CARGO_TARGET_DIR:-$crate/../../target}")
built=$target_dir/$target/$profile
[[ $profile != dev ]] || built=$target_dir/$target/debug

declare -a linking=("-Clink-arg=-Wl,-soname,libwbc.so.0" "--print=native-static-libs=$built/wbc.libs")
declare -a options=(--quiet --locked --lib --no-default-features)
if $is_small; then
  export RUSTFLAGS="${RUSTFLAGS:-} --cfg wbc_avx2_only"
  features+=,blake3/no_sse2,blake3/no_avx2,blake3/no_avx512
  linking+=("-Clink-arg=-T$crate/small.ld" "-Clink-arg=-Wl,--no-eh-frame-hdr")
fi
cd "$crate"
cargo rustc "${options[@]}" --target-dir "$target_dir" --target "$target" --profile "$profile" \
  --features "$features" -- "${linking[@]}"

put() { install -D -m 644 /dev/stdin "$prefix/$1"; }
# In the header and not in wbc.pc, since SwiftPM refuses a -D from pkg-config.
sed "s/^#define WBC_H$/&$defines/" include/wbc.h | put include/wbc.h
install -m 644 include/wbc_curl.h "$prefix/include"
# Other libraries share the prefix, and a folder has only one module map.
sed 's|"wbc.h"|"../wbc.h"|' include/module.modulemap | put include/CWbc/module.modulemap
put lib/libwbc.a <"$built/libwbc_ffi.a"
install -s --strip-program="${STRIP:-strip}" "$built/libwbc_ffi.so" "$prefix/lib/libwbc.so.0"
ln -sf libwbc.so.0 "$prefix/lib/libwbc.so"
package=$(cargo pkgid)
# The compiler adds its own unwinder, and `cc -static` finds no libgcc_s.
libraries=$(<"$built/wbc.libs")
put lib/pkgconfig/wbc.pc <<PC
prefix=\${pcfiledir}/../..
includedir=\${prefix}/include
libdir=\${prefix}/lib

Name: wbc
Description: White-box encryption
Version: ${package##*[#@]}
Cflags: -I\${includedir}
Libs: -L\${libdir} -lwbc
Libs.private: ${libraries//-lgcc_s/}
PC
