#!/bin/sh
# Prepares a job for the GitHub Action. A container may have no bash, no sudo and no Node.
set -eu

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo -n "$@"; fi
}

install_bubblewrap() {
  if command -v apt-get >/dev/null; then
    as_root apt-get update -qq || true
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq bubblewrap
  elif command -v apk >/dev/null; then
    as_root apk add --quiet bubblewrap
  else
    as_root dnf install -y -q bubblewrap
  fi
}

# Only what is thrown away after the job is changed. A failure is left to tieoff, which says what the seal lacks.
prepare_machine() {
  [ "$RUNNER_OS" = Linux ] || return 0
  : "${RUNNER_ENVIRONMENT:=self-hosted}"
  if [ "$RUNNER_ENVIRONMENT" = github-hosted ] || [ -n "$JOB_CONTAINER" ]; then
    command -v bwrap >/dev/null || install_bubblewrap || echo '::warning::bubblewrap could not be installed. Add it to the image.'
  fi
  # This setting is the host's, even from a container. Images often lack `sysctl`.
  restriction=/proc/sys/kernel/apparmor_restrict_unprivileged_userns
  if [ "$RUNNER_ENVIRONMENT" = github-hosted ] && [ -e "$restriction" ]; then
    echo 0 | as_root tee "$restriction" >/dev/null 2>&1 ||
      echo '::warning::User namespaces could not be allowed. Give the container "options: --privileged".'
  fi
  # The checkout belongs to the host's user, and actions/checkout trusts it only for its own step.
  if [ -n "$JOB_CONTAINER" ]; then git config --global --add safe.directory "$GITHUB_WORKSPACE"; fi
}

# The path of the Node on PATH, if it can build tieoff.
find_node() {
  command -v npm >/dev/null && node -e '
    var version = process.versions.node.split(".").map(Number)
    var isEnough = version[0] === 20 ? version[1] >= 19 : version[0] === 22 ? version[1] >= 12 : version[0] > 22
    if (isEnough) console.log(process.execPath)' 2>/dev/null || true
}

case $1 in
machine)
  prepare_machine
  printf 'path=%s\nnode=%s\n' "$PATH" "$(find_node)" >>"$GITHUB_OUTPUT"
  ;;
build)
  node=$JOB_NODE
  if [ -z "$node" ]; then
    # setup-node has put tieoff's Node first. It cannot be taken off PATH, so the job's own PATH goes in front of it.
    printf '%s\n' "$JOB_PATH" >>"$GITHUB_PATH"
    node=$(find_node)
  fi
  if [ -z "$node" ]; then
    echo '::error::The Node that setup-node fetched does not start here, as on Alpine. Use an image with glibc 2.28, or with Node 22 and npm.'
    exit 1
  fi
  echo "node=$node" >>"$GITHUB_OUTPUT"
  PATH=${node%/*}:$PATH
  cd "$GITHUB_ACTION_PATH"
  npm ci --include=dev --include=optional --ignore-scripts --no-audit --no-fund
  npm run build
  ;;
esac
