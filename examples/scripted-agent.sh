#!/bin/sh
# Stands in for a coding agent: it copies FOLDER/<step>.<round>/ over the workspace, and knows nothing else.
set -e
turn="$1/$TIEOFF_STEP.$TIEOFF_ROUND"
if [ -d "$turn" ]; then
  cp -R "$turn/." .
  echo 'Done.'
else
  echo 'I have nothing to add.'
fi
