# Shows what a pull request would change in production, and releases what is merged.
name: release

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

# One release at a time, so that an older commit cannot land on a newer one.
concurrency:
  group: release-${{ github.ref }}

defaults:
  run:
    shell: bash

jobs:
  diff:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - name: Show the diff, here and in the run's summary
        run: |
          make diff ENV=production | tee "$RUNNER_TEMP/diff"
          {
            echo '### What merging changes in production'
            echo '````diff'
            head -c 900000 "$RUNNER_TEMP/diff"
            printf '\n````\n'
          } >> "$GITHUB_STEP_SUMMARY"

  test:
    if: github.event_name == 'push'
    uses: ./.github/workflows/ci.yaml

  release:
    needs: test
    # Off until docs/deploying.md has been followed.
    if: vars.REGISTRY_HOST != ''
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    environment: production
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ${{ vars.REGISTRY_HOST }}
          username: ${{ secrets.REGISTRY_USERNAME }}
          password: ${{ secrets.REGISTRY_PASSWORD }}
      - name: Build and push the images, then commit and push deploy/production
        run: make release ENV=production PUSH=1
