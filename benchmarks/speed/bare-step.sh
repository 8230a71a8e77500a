#!/usr/bin/env bash
# The least that a graded step needs: the agent and the check in a sandbox each, a snapshot, and a checkout of it.
# Usage: bare-step.sh WORK SCRATCH STEPS AGENT CHECK
set -euo pipefail
work=$1 scratch=$2
export GIT_CONFIG_GLOBAL=/dev/null GIT_DIR=$scratch/store
git init -q --bare
mkdir "$scratch/graded"

sandboxed() {
  bwrap --unshare-all --die-with-parent --new-session --cap-drop ALL --ro-bind / / --dev /dev --proc /proc \
    --bind "$1" "$1" --chdir "$1" sh -c "$2"
}

for ((step = 1; step <= $3; step++)); do
  TIEOFF_STEP=$step sandboxed "$work" "$4"
  cd "$work"
  export GIT_WORK_TREE=$work GIT_INDEX_FILE=$scratch/work.index
  git add -A
  tree=$(git write-tree)
  cd "$scratch/graded"
  export GIT_WORK_TREE=$PWD GIT_INDEX_FILE=$scratch/graded.index
  git read-tree -u --reset "$tree"
  git clean -ffdxq
  sandboxed "$PWD" "$5"
done
