# One plan split over four runners, and one report of them all. Copy it to .github/workflows/.
# Set the repository variable TOLLGATE to what pip should install, such as git+https://HOST/tollgate@COMMIT.
name: tollgate

on: workflow_dispatch

permissions:
  contents: read

env:
  TOLLGATE: ${{ vars.TOLLGATE }}

jobs:
  measure:
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    runs-on: ubuntu-24.04
    steps:
      - run: pipx install "$TOLLGATE"
      - run: tollgate run b2 b3 --shard ${{ matrix.shard }}/${{ strategy.job-total }} --out results
      # Invalid trials fail the step above, and belong in the report all the same.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: results

  report:
    needs: measure
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - run: pipx install "$TOLLGATE"
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
      - run: tollgate report shard-* --out report
      - uses: actions/upload-artifact@v4
        with:
          name: report
          path: report
