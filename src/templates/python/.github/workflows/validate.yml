# Validates this environment in a container, on every push and pull request.
#
# The validator is not on npm, where "openenv" is an unrelated package. Set the repository variable
# OPENENV_SOURCE (Settings > Secrets and variables > Actions > Variables) to where you got it:
# a git address that ends in #COMMIT, the address of a tarball, or the ./path of a tarball in this repository.
# If that source is private, also set the secret OPENENV_SOURCE_TOKEN to a token that can read it.
name: Validate

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  validate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false

      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 22
          package-manager-cache: false

      - name: Install the validator
        env:
          OPENENV_SOURCE: ${{ vars.OPENENV_SOURCE }}
          OPENENV_SOURCE_TOKEN: ${{ secrets.OPENENV_SOURCE_TOKEN }}
        # npm 12 refuses git and remote addresses, so every source becomes a tarball on disk first.
        run: |
          token=$OPENENV_SOURCE_TOKEN
          unset OPENENV_SOURCE_TOKEN
          source=$(sed -E 's,^git\+,,; s,^github:,https://github.com/,; s,^(ssh://)?git@([^:/]+)[:/],https://\2/,' <<< "$OPENENV_SOURCE")
          tarball=$RUNNER_TEMP/validator.tgz
          case $source in
            ./*) cp "$source" "$tarball" ;;
            *://*'#'* | *://*.git)
              # shellcheck disable=SC2016
              TOKEN=$token git -c 'credential.helper=!echo username=x-access-token; echo "password=$TOKEN" #' \
                clone --quiet -- "${source%%#*}" "$RUNNER_TEMP/source"
              cd "$RUNNER_TEMP/source"
              if [[ $source == *'#'* ]]; then git checkout --quiet "${source##*#}"; fi
              npm pack --silent
              mv ./*.tgz "$tarball"
              ;;
            *://*) curl --fail --silent --show-error --location ${token:+--oauth2-bearer "$token"} --output "$tarball" --url "$source" ;;
            *)
              echo "::error::Set the repository variable OPENENV_SOURCE to the git address or tarball of openenv-cli. The top of this workflow says how."
              exit 1
              ;;
          esac
          npm install --prefix "$RUNNER_TEMP/validator" --no-audit --no-fund -- "$tarball"

      # With --strict a skipped check fails too, so a missing Docker engine is never a green run.
      - name: Validate
        run: |
          reports=$RUNNER_TEMP/reports
          mkdir "$reports"
          node "$RUNNER_TEMP/validator/node_modules/openenv-cli/bin/openenv.js" validate --strict --format github \
            --output "$reports/report.html" --output "$reports/report.md" || status=$?
          if [[ -f $reports/report.md ]]; then cat "$reports/report.md" >> "$GITHUB_STEP_SUMMARY"; fi
          exit "${status:-0}"

      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: ${{ !cancelled() }}
        with:
          name: validation-report
          path: ${{ runner.temp }}/reports
          if-no-files-found: ignore
