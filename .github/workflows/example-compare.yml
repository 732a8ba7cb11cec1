# Fails when staging would lose pages or search ranking. docs/ci.md explains each part.
name: Example comparison

on:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  compare:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      # In another repository, name watcher's own: OWNER/REPO@COMMIT
      - uses: ./
        with:
          a: https://example.com/
          b: https://staging.example.com/
          headers-b: |
            Authorization: Bearer ${{ secrets.STAGING_TOKEN }}
          fail-on: structural
          # With true, all who can read the repository can read the report of staging's pages.
          share-private: false
