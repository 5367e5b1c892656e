name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  CGO_ENABLED: "0"

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - name: Keep line endings
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Install, run the hooks and uninstall
        run: go test -count=1 -v ./e2e/roundtrip
      # The runners have PowerShell 7, so its tests run too.
      - name: Run the tests
        if: ${{ !cancelled() }}
        run: go test -timeout 30m ./...
      # A service manager serves only the account's real home, so no test can do this.
      - name: Install with the service, check and uninstall
        if: ${{ !cancelled() }}
        run: |
          go build -o "$RUNNER_TEMP/bin/" ./cmd/...
          aforesaid=$RUNNER_TEMP/bin/aforesaid
          "$aforesaid" install --agent claude
          "$aforesaid" service restart
          "$aforesaid" service status
          "$aforesaid" doctor
          "$aforesaid" uninstall --purge --yes
