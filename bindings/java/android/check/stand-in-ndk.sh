#!/usr/bin/env bash
# Makes a folder that stands in for an NDK, for x86_64 alone: stand-in-ndk.sh FOLDER
#
# It is the host's gcc and glibc, so Rust's code for Android runs on the host's JVM. No phone can load the result.
set -euo pipefail
mkdir -p "$1"/{lib,toolchains/llvm/prebuilt/host/bin}
cd "$1"
lib=$PWD/lib

gcc -c -fPIC -xc -o lib/bionic.o - <<'C'
#include <errno.h>
#include <string.h>
int *__errno(void) { return &errno; }
int __system_property_get(const char *name, char *value) { *value = 0; return 0; }
void android_set_abort_message(const char *message) {}
/* By this name, glibc has a function that returns a pointer. Its header picks the one that Rust expects. */
int __wrap_strerror_r(int code, char *text, size_t len) { return strerror_r(code, text, len); }
C
ar rc lib/liblog.a
echo 'INPUT(-lgcc_s)' >lib/libunwind.so

cd toolchains/llvm/prebuilt/host/bin
ln -sf "$(command -v ar)" llvm-ar
ln -sf "$(command -v readelf)" llvm-readelf
cat >x86_64-linux-android21-clang <<SCRIPT
#!/usr/bin/env bash
[[ " \$* " == *" -shared "* ]] || exec gcc "\$@"
exec gcc "\$@" ${lib@Q}/bionic.o -L${lib@Q} -Wl,--wrap=strerror_r,-z,defs
SCRIPT
chmod +x x86_64-linux-android21-clang
