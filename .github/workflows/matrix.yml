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
    name: ${{ matrix.image }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        image: ["redis:6.2", "redis:7", "redis:8", "valkey/valkey:9"]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-java@v6
        with:
          distribution: temurin
          java-version: 25
          cache: maven
      - name: Install Maven, as the runner's may be too old
        working-directory: ${{ runner.temp }}
        env:
          VERSION: 3.10.3
        run: |
          mvn --batch-mode --quiet dependency:copy "-Dartifact=org.apache.maven:apache-maven:$VERSION:tar.gz:bin" -DoutputDirectory=.
          tar -xzf "apache-maven-$VERSION-bin.tar.gz"
          echo "$PWD/apache-maven-$VERSION/bin" >> "$GITHUB_PATH"
      - name: Test through Testcontainers
        run: .ci/matrix "${{ matrix.image }}"
