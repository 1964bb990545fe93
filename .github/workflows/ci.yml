name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        node: [20, 22, 24]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
      # Ubuntu keeps unprivileged programs from making the namespaces that bubblewrap needs.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run

  macos:
    runs-on: macos-latest
    timeout-minutes: 40
    env:
      NO_COLOR: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      # The tests' own commands are written for a current bash.
      - run: brew install bash
      - run: npm ci --ignore-scripts
      - run: npm test
      - name: The system's sandbox and zsh
        if: ${{ !cancelled() }}
        run: npx vitest run -c vitest.interop.config.mjs test/interop/{sandbox-basics,user-shell,zsh}.test.ts
