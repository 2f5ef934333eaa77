#!/usr/bin/env bash
# Adds the dependencies' licences and a list of checksums to a release's files, and prints its notes:
#
#     scripts/release-finish.sh VERSION FOLDER
set -euo pipefail
version=${1:?give the version} files=$(realpath "${2:?name the folder}")
cd "$(dirname "$0")/.."

for file in "$files"/*; do
  [[ ${file##*/} == *-"$version"[-.]* ]] || {
    echo "error: ${file##*/} does not have the version $version" >&2
    exit 1
  }
done
notes=$(awk -v heading="## $version" '/^## / { wanted = $0 == heading; next } wanted' CHANGELOG.md)
[[ $notes ]] || {
  echo "error: CHANGELOG.md has no entry for $version" >&2
  exit 1
}

# The built files hold other people's crates, whose licences ask that their notices go along.
crates=$(mktemp -d)
trap 'rm -r "$crates"' EXIT
cargo vendor --quiet --locked --versioned-dirs --sync=bindings/{js,python,java/native}/Cargo.toml "$crates"
(cd "$crates" && find . -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -print0 |
  tar -czf "$files/wbc-$version-third-party-licences.tar.gz" --null -T -)

(cd "$files" && sha256sum -- * >SHA256SUMS)
echo "$notes"
