# No expression stands in a script here. All that comes from a workflow or an event arrives in a variable or a file.
name: Gaffer
description: Work on an issue and open a verified pull request, or measure any pull request against its base.

inputs:
  command:
    description: '"run" works on the issue that the event is about. "verify" measures the pull request that is checked out.'
    required: true
  args:
    description: Further arguments for that command, one on each line.
    default: ""
  label:
    description: For run, the label that marks an issue for Gaffer.
    default: gaffer
  token:
    description: For run, a token that can write contents, issues, pull requests and statuses.
    default: ${{ github.token }}
  signing-key:
    description: For run, the Ed25519 private key that signs attestations. Without it, each run makes a new key.
    default: ""
  base:
    description: For verify, the branch to measure against. By default the pull request's base.
    default: ${{ github.base_ref }}

runs:
  using: composite
  steps:
    - name: Check the command and the event
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
      run: |
        case "$COMMAND:$GITHUB_EVENT_NAME" in
          run:issues | run:issue_comment | run:pull_request_review | run:pull_request_review_comment) ;;
          verify:pull_request | verify:merge_group) ;;
          run:*)
            echo "::error::run needs the event issues, issue_comment, pull_request_review or pull_request_review_comment."
            exit 2 ;;
          verify:*)
            echo "::error::verify runs the code under test, so it needs the event pull_request or merge_group. Others give a fork your secrets."
            exit 2 ;;
          *)
            echo "::error::The input command must be run or verify."
            exit 2 ;;
        esac

    - name: Build Gaffer
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        node scripts/install.mjs
        node scripts/build.mjs
        node_modules/.bin/esbuild scripts/action-trigger.mjs --outfile=dist/action/trigger.mjs \
          --bundle --platform=node --format=esm --packages=external --log-level=warning

    - name: Find the issue, and check who asked
      id: trigger
      if: inputs.command == 'run'
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        LABEL: ${{ inputs.label }}
      run: node "$GITHUB_ACTION_PATH/dist/action/trigger.mjs"

    - name: Prepare the sandbox
      if: steps.trigger.outputs.issue != ''
      shell: bash
      run: |
        if ! command -v bwrap >/dev/null; then
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap socat
        fi
        # Ubuntu keeps unprivileged programs from making the namespaces that bubblewrap needs.
        bwrap --unshare-user --ro-bind / / true 2>/dev/null || sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

    - name: Work on the issue
      if: steps.trigger.outputs.issue != ''
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        GAFFER_SIGNING_KEY: ${{ inputs.signing-key }}
        GAFFER_ARGS: ${{ inputs.args }}
        LABEL: ${{ inputs.label }}
        ISSUE: ${{ steps.trigger.outputs.issue }}
      run: exec bash "$GITHUB_ACTION_PATH/scripts/action-gaffer.sh" run "$ISSUE" --label="$LABEL" --trust

    - name: Measure the pull request
      if: inputs.command == 'verify'
      shell: bash
      env:
        GAFFER_ARGS: ${{ inputs.args }}
        BASE: ${{ inputs.base }}
      run: |
        if [[ -z "$BASE" ]]; then
          echo "::error::This event names no base branch. Give the input base."
          exit 2
        fi
        exec bash "$GITHUB_ACTION_PATH/scripts/action-gaffer.sh" verify --base "refs/remotes/origin/${BASE#refs/heads/}" --trust
