#!/usr/bin/env bash
# Packs the npm package, and installs it in a new app outside the checkout, beside a copy of its tests.
# A stage sources this from the repository's root, and is then in the app's folder, with the command on its PATH.
# $WBC_NPM may name a tarball that is packed already.
root=$PWD
export CARGO_TARGET_DIR WBC_GATEWAY WBC_VECTORS=$root/vectors
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-target}")

scripts/install.sh debian npm npm
scripts/install.sh debian ffmpeg ffmpeg
wbc=$(scripts/command.sh)
PATH=${wbc%/*}:$PATH
WBC_GATEWAY=$(scripts/gateway.sh)

with_gateway() { "$root/scripts/node/with-gateway.js" "$@"; }

# Like `with_gateway`, where no program can reach anything but loopback.
offline_with_gateway() {
  declare -a unshare=(unshare --net)
  ((EUID == 0)) || unshare+=(--map-root-user)
  "$root/scripts/install.sh" debian ip iproute2
  "${unshare[@]}" sh -c 'ip link set lo up && exec "$@"' - "$root/scripts/node/with-gateway.js" "$@"
}

outside=$(mktemp -d)
trap 'rm -r "$outside"' EXIT
cd bindings/js || exit
[[ ${WBC_NPM:-} && -d node_modules ]] || npm ci --silent --no-audit --no-fund
tarball=${WBC_NPM:-$outside/$(npm pack --silent --pack-destination "$outside")}

# The tests find their tools one folder above the package.
ln -s "$PWD/node_modules" "$outside"
mkdir "$outside/app"
cp -R test example bench "$outside/app"
cd "$outside/app" || exit
echo '{ "private": true, "type": "module" }' >package.json
npm install --silent --no-audit --no-fund "$tarball"
