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
    container: python:3.11-bookworm  # Debian, whose chromium is a plain package
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - run: bash .ci/run
