name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    # .ci/run installs Debian's browser packages. Ubuntu ships its browsers as snaps.
    container:
      image: python:3.15-bookworm
      options: --init --shm-size=1g
    steps:
      - uses: actions/checkout@v6
        with:
          # The upgrade tests deploy earlier releases from the history.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - name: Trust the checkout, which belongs to the runner's user
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
