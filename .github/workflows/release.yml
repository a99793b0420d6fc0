# Attaches the packages to the release of a tag such as v0.2.0. It publishes nothing to a package registry.
name: release
on:
  push:
    tags: ['v[0-9]+.[0-9]+.[0-9]+']

permissions:
  contents: read

jobs:
  package:
    runs-on: ubuntu-24.04
    container: debian:12
    defaults:
      run: {shell: bash}
    steps:
      - uses: actions/checkout@v4
      - run: scripts/package
      - name: Check that the tag names this version
        run: test "$(build/rmqconform --version)" = "rmqconform ${GITHUB_REF_NAME#v}"
      - name: Add glibc's source, as its licence asks of a static program
        run: |
          sed -i 's/^Types: deb$/Types: deb deb-src/' /etc/apt/sources.list.d/debian.sources
          apt-get update
          mkdir glibc-source
          (cd glibc-source && apt-get source --download-only "glibc=$(dpkg-query --show libc6-dev | cut -f2)")
          tar -cf dist/glibc-source.tar glibc-source
      - uses: actions/upload-artifact@v4
        with: {name: dist, path: dist}

  release:
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: {name: dist, path: dist}
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          gh release view "$GITHUB_REF_NAME" || gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes
          gh release upload "$GITHUB_REF_NAME" dist/* --clobber
