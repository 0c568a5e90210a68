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
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - run: rustup default 1.95 && rustup component add rustfmt clippy
      - uses: actions/cache@v6
        with:
          path: |
            ~/.cargo/registry
            ~/.cache/bevy_tilenav
          key: ci-${{ hashFiles('**/Cargo.lock') }}
      # The public maps are not in this repository.
      - run: .ci/run --without-maps
