#!/usr/bin/env bash
# Builds Android's libraries with an NDK, and then the AAR that holds them, in `target`:
#
#     rustup target add aarch64-linux-android armv7-linux-androideabi x86_64-linux-android
#     ANDROID_NDK_HOME=FOLDER bindings/java/build-android.sh [package | install]
#
# It prints the AAR's path. `install` also puts it in Maven's local repository, as wbc:wbc-android.
# $ANDROID_ABIS may list fewer ABIs.
set -euo pipefail
goal=${1:-package}
[[ $goal =~ ^(package|install)$ && $# -le 1 ]] || {
  echo "usage: $0 [package | install]" >&2
  exit 2
}
ndk=${ANDROID_NDK_HOME:?must name the folder of an Android NDK}
tools=$(echo "$ndk"/toolchains/llvm/prebuilt/*/bin)
[[ -x $tools/llvm-readelf ]] || {
  echo "error: $ndk is not an NDK for Linux or macOS" >&2
  exit 2
}
tools=$(cd "$tools" && pwd)
cd "$(dirname "$0")"
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/../../target}
api_level=$(sed -n 's/.*minSdkVersion="\([0-9]*\)".*/\1/p' android/AndroidManifest.xml)
version=$(sed -n 's|^  <version>\(.*\)</version>|\1|p' pom.xml)
aar=target/wbc-android-$version.aar
parts=$(mktemp -d)
trap 'rm -r "$parts"' EXIT

# Takes the names of an ABI in Android, in Rust and in the NDK.
build() {
  local library=$parts/jni/$1/libwbc_jni.so clang=$tools/$3$api_level-clang alignments
  TARGET_CC=$clang TARGET_AR=$tools/llvm-ar \
    cargo rustc --locked --release --manifest-path native/Cargo.toml --target "$2" -- \
    -Clinker="$clang" -Clink-arg=-Wl,-z,max-page-size=16384
  mkdir -p "$parts/jni/$1"
  cp "$CARGO_TARGET_DIR/$2/release/libwbc_jni.so" "$library"
  # A phone with 16 KiB pages loads nothing else, and Google Play requires it.
  alignments=$("$tools/llvm-readelf" -lW "$library" | awk '$1 == "LOAD" { print $NF }' | sort -u)
  [[ $alignments == 0x4000 ]] || {
    echo "error: the library for $1 is aligned to $alignments, not to 16 KiB" >&2
    exit 1
  }
}

for abi in ${ANDROID_ABIS:-arm64-v8a armeabi-v7a x86_64}; do
  case $abi in
    arm64-v8a) build "$abi" aarch64-linux-android aarch64-linux-android ;;
    armeabi-v7a) build "$abi" armv7-linux-androideabi armv7a-linux-androideabi ;;
    x86_64) build "$abi" x86_64-linux-android x86_64-linux-android ;;
    *)
      echo "error: the ABIs are arm64-v8a, armeabi-v7a and x86_64, not $abi" >&2
      exit 2
      ;;
  esac
done

mvn --batch-mode --quiet -Dexec.skip compile >&2
(cd target/classes && jar cfM "$parts/classes.jar" wbc/*.class META-INF/wbc)
cp android/AndroidManifest.xml "$parts"
cp src/main/resources/META-INF/proguard/wbc.pro "$parts/proguard.txt"
# The format requires this list of resources, though there are none.
touch "$parts/R.txt"
jar cfM "$aar" -C "$parts" .
if [[ $goal == install ]]; then
  mvn --batch-mode --quiet install:install-file -Dfile="$aar" \
    -DgroupId=wbc -DartifactId=wbc-android -Dversion="$version" -Dpackaging=aar >&2
fi
echo "$PWD/$aar"
