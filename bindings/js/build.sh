#!/usr/bin/env bash
# Builds what the package adds to `src`. Run it as `npm run build`.
set -euo pipefail
cd "$(dirname "$0")"
eval "$(../../scripts/targets.sh wasm32-unknown-unknown)"
target=${CARGO_TARGET_DIR:-../../target}
cargo build --quiet --release --locked --target-dir "$target"
rm -rf dist
tsc --declaration --emitDeclarationOnly --outDir dist
# The features that Rust's target has, and simd128.
wasm-opt -Os --strip-producers --strip-target-features \
  --enable-{simd,bulk-memory,sign-ext,nontrapping-float-to-int,reference-types,multivalue} \
  "$target/wasm32-unknown-unknown/release/wbc_wasm.wasm" -o dist/wbc.wasm
# Base64 undoes much of what a web server's gzip could save, unless the bytes are compressed before it.
echo "export default \"$(gzip -9n <dist/wbc.wasm | base64 | tr -d '\n')\";" >dist/wasm.js
echo 'declare const gzippedBase64: string; export default gzippedBase64;' >dist/wasm.d.ts
cp ../../LICENSE-* .
