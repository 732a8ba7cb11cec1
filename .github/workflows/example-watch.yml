# Watches a site, and opens an issue when it changes. docs/ci.md explains each part.
name: Example watch

on:
  workflow_dispatch:
  # schedule:
  #   - cron: "17 */6 * * *"

env:
  # An address, or a settings file in this repository.
  WATCH: https://example.com/
  WATCH_ID: example
  # In another repository, give watcher's git URL: git+https://HOST/OWNER/REPO@COMMIT
  WATCHER_SOURCE: .
  WATCHER_DB: watcher-state/watcher.db

permissions:
  contents: read
  issues: write

# Two runs at once would start from the same store, and tell the same change.
concurrency:
  group: ${{ github.workflow }}
  cancel-in-progress: false

defaults:
  run:
    shell: bash

jobs:
  watch:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"

      - name: Install watcher
        run: python -m pip install --quiet "$WATCHER_SOURCE"

      # A cache cannot be rewritten, so each run saves a new one and restores the latest.
      - name: Restore the store
        uses: actions/cache/restore@v5
        with:
          path: watcher-state
          key: watcher/${{ env.WATCH_ID }}/${{ github.run_id }}/${{ github.run_attempt }}
          restore-keys: watcher/${{ env.WATCH_ID }}/

      - name: Run the watch
        id: watch
        run: |
          rm -rf watcher-feed
          mkdir -p watcher-state/unsent
          restored=false lost=false
          if [ -f "$WATCHER_DB" ]; then
            restored=true
          elif [ "${GITHUB_RUN_NUMBER:-1}.${GITHUB_RUN_ATTEMPT:-1}" != 1.1 ]; then
            lost=true
            echo "::error title=The store is lost::This workflow has run before, but the cache" \
              "has no store for $WATCH_ID. GitHub drops a cache after seven days without use." \
              "What changed since the last run cannot be told. The watch starts afresh."
          fi

          # An empty store is saved, so that the next run does not take the store for lost.
          refuse() {
            echo "::error title=$1::$2"
            $restored || { mkdir -p watcher-state && touch "$WATCHER_DB"; }
            exit 2
          }

          # Others can read the issues, the log, the artifact and the cache.
          code=0
          reason=$(watcher check-sharing "$WATCH" --id "$WATCH_ID") || code=$?
          if [ "$code" = 2 ]; then
            refuse "Bad settings" "The watch did not run; the log names the cause."
          elif [ -n "$reason" ]; then
            rm -r watcher-state
            refuse "Private pages" "The watch did not run. $reason"
          elif [ "$code" != 0 ]; then
            echo "::error title=The watch failed::Changes may have been missed; see the log."
            exit 3
          fi
          if [ ! -s "$WATCHER_DB" ] && ! $lost; then
            echo "::notice title=New baseline::This first run only learns the site."
          fi

          # The report quotes pages, and the runner must not take their lines for commands.
          resume=$(python -c 'import secrets; print(secrets.token_hex())')
          echo "::stop-commands::$resume"
          timeout --preserve-status --kill-after=2m 45m \
            watcher run "$WATCH" --id "$WATCH_ID" --feed-dir watcher-feed --fail-on-change 2>&1 ||
            code=$?
          echo "::$resume::"

          # Python exits 1 too when it cannot start, but then there is no summary.
          if [ "$code" = 1 ] && [ ! -f watcher-feed/summary.json ]; then
            code=3
          fi
          case $code in
            0) echo "No change was found." ;;
            1) echo "Something changed." ;;
            2) refuse "Bad settings" "The watch did not run; the log names the cause." ;;
            *) echo "::error title=The watch failed::Changes may have been missed; see the log."
               exit 3 ;;
          esac
          if $lost; then
            exit 3
          fi

      # A failed run can have changes too. The digest waits beside the store until it is posted.
      - name: Queue the digest
        if: always() && steps.watch.outcome != 'skipped'
        run: |
          [ -f watcher-feed/summary.json ] || exit 0
          python - <<'PYTHON'
          import json, pathlib, shutil

          summary = json.loads(pathlib.Path("watcher-feed/summary.json").read_bytes())
          if summary["changes"]:
              shutil.copy("watcher-feed/digest.md", f"watcher-state/unsent/{summary['run']:08}.md")
          PYTHON
          cat watcher-feed/digest.md >>"$GITHUB_STEP_SUMMARY"

      - name: Open an issue for each digest that waits
        if: always() && steps.watch.outcome != 'skipped'
        timeout-minutes: 3
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          shopt -s nullglob
          code=0
          for digest in watcher-state/unsent/*.md; do
            run=$((10#$(basename "$digest" .md)))
            if gh issue create --title "Changes in $WATCH_ID (run $run)" --body-file "$digest"; then
              rm "$digest"
            else
              echo "::error title=No issue was opened::Run $run's digest is kept for the next run."
              code=1
            fi
          done
          exit "$code"

      - name: Save the store
        if: always() && hashFiles(env.WATCHER_DB) != ''
        uses: actions/cache/save@v5
        with:
          path: watcher-state
          key: watcher/${{ env.WATCH_ID }}/${{ github.run_id }}/${{ github.run_attempt }}

      - name: Upload the feed folder
        if: always() && steps.watch.outcome != 'skipped'
        uses: actions/upload-artifact@v6
        with:
          name: feed-${{ github.run_attempt }}
          path: watcher-feed
          if-no-files-found: ignore
