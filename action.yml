# docs/ci.md explains each part. Inputs reach the shell as variables, never as part of a script.
name: Compare two sites with watcher
description: Fail when a deploy would lose pages, redirect them, or change what search engines read.

inputs:
  a:
    description: The site as it is, such as production. An address, or a folder of built files.
    required: true
  b:
    description: The site as it would be, such as staging. An address, or a folder of built files.
    required: true
  headers-a:
    description: "Headers for A alone, one `Name: value` on each line."
  headers-b:
    description: "Headers for B alone, one `Name: value` on each line."
  fail-on:
    description: structural, any or never. A site that cannot be read always fails the step.
    default: structural
  expect-noindex:
    description: Set to true if B is hidden from search engines on purpose.
    default: "false"
  config:
    description: A settings file, for such settings as exclude and max_pages.
  share-private:
    description: Set to true to publish the report of pages that were read with a secret.
    default: "false"
  artifact-name:
    description: The name of the report's artifact. Each use in a workflow needs its own.
    default: site-comparison

outputs:
  exit-code:
    description: 0 passed, 1 fail-on was met, 2 bad inputs, 3 the comparison failed.
    value: ${{ steps.compare.outputs.exit-code }}
  changes:
    description: The number of changes. Empty if a site could not be read.
    value: ${{ steps.compare.outputs.changes }}
  report-dir:
    description: The folder with report.html, report.md and report.json. Empty if none is published.
    value: ${{ steps.compare.outputs.report-dir }}
  report-url:
    description: Where the artifact can be downloaded.
    value: ${{ steps.upload.outputs.artifact-url }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    - name: Install watcher
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/watcher"
        "$RUNNER_TEMP/watcher/bin/pip" install --quiet "$GITHUB_ACTION_PATH"

    - name: Compare the sites
      id: compare
      shell: bash
      env:
        SITE_A: ${{ inputs.a }}
        SITE_B: ${{ inputs.b }}
        HEADERS_A: ${{ inputs.headers-a }}
        HEADERS_B: ${{ inputs.headers-b }}
        FAIL_ON: ${{ inputs.fail-on }}
        EXPECT_NOINDEX: ${{ inputs.expect-noindex }}
        CONFIG: ${{ inputs.config }}
        SHARE_PRIVATE: ${{ inputs.share-private }}
      run: |
        bin=$RUNNER_TEMP/watcher/bin
        folder=$(mktemp -d "$RUNNER_TEMP/comparison.XXXXXX")
        options=(--report-dir "$folder")
        [ "$FAIL_ON" = never ] || options+=("--fail-on=$FAIL_ON")
        [ "$EXPECT_NOINDEX" != true ] || options+=(--expect-noindex)
        [ -z "$CONFIG" ] || options+=("--config=$CONFIG")
        add_headers() {
          while read -r line; do
            [ -z "${line//[[:space:]]/}" ] || options+=("$1=$line")
          done <<<"$2"
        }
        add_headers --header-a "$HEADERS_A"
        add_headers --header-b "$HEADERS_B"

        code=0
        "$bin/watcher" compare "${options[@]}" -- "$SITE_A" "$SITE_B" >"$folder.log" 2>&1 || code=$?

        "$bin/python" -I - "$folder" "$code" <<'PYTHON'
        import json, os, pathlib, secrets, sys

        folder, code = pathlib.Path(sys.argv[1]), int(sys.argv[2])
        report = folder / "report.json"
        found = json.loads(report.read_bytes()) if report.exists() else {}
        # Python exits 1 too when it crashes, but then there is no report.
        outputs = {"exit-code": code if found or code == 2 else 3}
        if found and not found["error"]:
            outputs["changes"] = len(found["changes"])

        summary = b""
        # Others can read the log, the job summary and the artifact.
        if found.get("private") and os.environ["SHARE_PRIVATE"] != "true":
            said = (
                "The report is withheld, since pages were read with a secret. If all who can read"
                " this repository may see them, set the input share-private to true."
            )
            print(f"::warning title=Private pages::{said}")
            summary = said.encode()
        else:
            # The report quotes pages, and the runner must not take their lines for commands.
            resume = secrets.token_hex()
            log = pathlib.Path(f"{folder}.log").read_text(errors="replace")
            print(f"::stop-commands::{resume}\n{log}\n::{resume}::")
            if found:
                outputs["report-dir"] = folder
                summary = (folder / "report.md").read_bytes()

        # GitHub drops a summary of more than 1 MiB.
        if len(summary) > 1_000_000:
            summary = summary[:1_000_000].rpartition(b"\n## ")[0]
            summary += b"\n*The rest is in the artifact.*\n"
        with open(os.environ["GITHUB_STEP_SUMMARY"], "ab") as file:
            file.write(summary)
        with open(os.environ["GITHUB_OUTPUT"], "a") as file:
            file.writelines(f"{name}={value}\n" for name, value in outputs.items())
        PYTHON

    - name: Upload the report
      id: upload
      if: steps.compare.outputs.report-dir != ''
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ steps.compare.outputs.report-dir }}
        overwrite: true

    # It comes last, so that a job that fails still has its report.
    - name: Pass or fail
      shell: bash
      env:
        CODE: ${{ steps.compare.outputs.exit-code }}
      run: |
        case $CODE in
          0) ;;
          1) echo "::error title=The sites differ::See the job summary." ;;
          2) echo "::error title=Bad inputs::Nothing was compared; the log names the cause." ;;
          *) echo "::error title=The comparison failed::A site could not be read in full." ;;
        esac
        exit "$CODE"
