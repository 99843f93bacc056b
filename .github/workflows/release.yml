name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - run: .ci/run

  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A package needs at least the glibc that it was built on, and the runners have a newer one than Debian 12.
          - { name: linux-x86_64, runner: ubuntu-24.04, container: "rust:1-bookworm" }
          - { name: linux-aarch64, runner: ubuntu-24.04-arm, container: "rust:1-bookworm" }
          # Microsoft has no ONNX Runtime for Intel Macs: this package needs the embedding.runtime setting.
          - { name: macos-x86_64, runner: macos-15-intel }
          - { name: macos-aarch64, runner: macos-15 }
          - { name: windows-x86_64, runner: windows-2025 }
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: cargo xtask dist
      - name: Replay the demo through the package
        run: cargo xtask demo
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.name }}
          path: dist/*.tgz
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: [test, package]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.tgz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*.tgz SHA256SUMS
