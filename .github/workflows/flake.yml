name: flake

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  flake:
    name: ${{ matrix.job }}
    strategy:
      fail-fast: false
      matrix:
        job: [check, reproduce]
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v4
      - name: Make room for the images
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /opt/ghc
      - uses: cachix/install-nix-action@v31
        with:
          enable_kvm: true

      # Each NixOS test takes 6 GiB and every core.
      - name: Check
        if: matrix.job == 'check'
        run: nix flake check --no-update-lock-file --max-jobs 1 --keep-going --print-build-logs
      - name: Collect the results of the tests that passed
        if: matrix.job == 'check' && !cancelled()
        run: |
          mkdir results
          for check in b{1..8} ssh report; do
            out=$(nix eval --raw ".#checks.x86_64-linux.$check")
            if [ -e "$out" ]; then cp -rL --no-preserve=mode "$out" "results/$check"; fi
          done
          tar -czf results.tar.gz results
      - uses: actions/upload-artifact@v4
        if: matrix.job == 'check' && !cancelled()
        with:
          name: results
          path: results.tar.gz

      - name: Build twice and compare
        if: matrix.job == 'reproduce'
        run: |
          outputs=(.#sniffer .#kmod .#store-disk-{client,security,server} .#oci-security{,.base} .#{oci,vm}-security.{core,programs,builds})
          nix build --no-link --no-update-lock-file "${outputs[@]}"
          nix build --no-link --rebuild --keep-going "${outputs[@]}"

  # These tests fetch compilers and Suricata from Debian, which a check in Nix's sandbox cannot do.
  sniffer:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - name: Test the sniffers against Suricata, in a guest and under the fuzzers
        run: checks/run checks/sniffer
