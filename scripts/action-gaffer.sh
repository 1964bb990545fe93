#!/usr/bin/env bash
# For action.yml: runs Gaffer with these arguments, and then one for each line of GAFFER_ARGS.
set -euo pipefail

args=("$@")
while read -r line; do
  if [[ -n "$line" ]]; then args+=("$line"); fi
done <<<"${GAFFER_ARGS//$'\r'/}"

# Gaffer prints what issues, workers and tests wrote. The runner must not take any of that for a command.
resume="$(node -p 'crypto.randomUUID()')"
echo "::stop-commands::$resume"
status=0
node "$GITHUB_ACTION_PATH/dist/bin/cli.cjs" "${args[@]}" 2>&1 || status=$?
printf '\n::%s::\n' "$resume"
exit "$status"
