#!/usr/bin/env bash
# Runs the manual's samples that need a gateway. A stage sources this, with the repository's root in $root.
node_tools=$("${root:?}/scripts/install.sh" npm express@5.3.0 eslint@10.17.0 @eslint/js@10.0.1)
export node_tools
"$root/scripts/install.sh" debian openssl openssl

# Takes a language and pages.
sample() { sed -En "/^.{3}$1\$/,/^[\`]{3}\$/{/^[\`]/!p}" "${@:2}"; }

free_port() { python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'; }

# Runs a page's `sh` blocks as one script, after those of any files that follow its name. It runs them in this
# folder and on free ports, with the programs on the PATH.
run_samples() (
  PORT=$(free_port) WBC_GATEWAY_LISTEN=127.0.0.1:$(free_port) WBC_GATEWAY_ADMIN=127.0.0.1:$(free_port)
  export PORT WBC_GATEWAY_LISTEN WBC_GATEWAY_ADMIN WBC_ADMIN_URL=http://$WBC_GATEWAY_ADMIN no_proxy=127.0.0.1
  sample sh "${@:2}" "$root/$1" | sed -E -e '/^(cargo|npm) install |^mkdir .* && cd /d' \
    -e 's|^cargo run -p wbc-gateway --example device --|device|' \
    -e "s|:3000|:$PORT|; s|127.0.0.1:8441|$WBC_GATEWAY_ADMIN|; s|127.0.0.1:8440|$WBC_GATEWAY_LISTEN|" \
    -e "s|^wbc-gateway .*&\$|& listens ${WBC_GATEWAY_ADMIN#*:}|; s|node .*&\$|& listens $PORT|" >commands
  # shellcheck disable=SC2016 # The inner shell expands these.
  timeout 300 bash -euo pipefail -c '
    trap "jobs -p | xargs -r kill; wait" EXIT
    listens() { until (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null; do sleep 0.1; done; }
    . ./commands'
)
