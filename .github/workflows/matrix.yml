name: Version matrix

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  core:
    name: ${{ matrix.image }} on Java ${{ matrix.java }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { image: "redis:6.2", java: 17 }
          - { image: "redis:7", java: 17 }
          - { image: "redis:8", java: 25 }
          - { image: "valkey/valkey:9", java: 25 }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: ${{ matrix.java }}
          cache: maven
      - name: Test through Testcontainers
        run: .ci/matrix "${{ matrix.image }}"
