name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  linux:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup toolchain install --profile minimal "$RUSTUP_TOOLCHAIN"
      - run: scripts/check-packages
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: target/packages/*

  windows:
    runs-on: windows-latest
    defaults:
      run:
        shell: bash
    env:
      # The driver must not depend on the Visual C++ runtime being installed.
      RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install --profile minimal "$RUSTUP_TOOLCHAIN"
      - run: cargo build --release --locked --target x86_64-pc-windows-msvc -p ferrocl
      - run: |
          mkdir packages && cp LICENSE-* target/x86_64-pc-windows-msvc/release/ferrocl.exe packages
          python scripts/notices.py x86_64-pc-windows-msvc >packages/NOTICES
          cd packages
          ./ferrocl.exe demo
          7z a "ferrocl-$(./ferrocl.exe --version | cut -d ' ' -f 2)-x86_64-windows.zip" ./*
      - uses: actions/upload-artifact@v4
        with:
          name: windows
          path: packages/*.zip

  publish:
    if: github.ref_type == 'tag'
    needs: [linux, windows]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          sha256sum ferrocl* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
