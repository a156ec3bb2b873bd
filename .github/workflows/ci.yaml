name: ci

on:
  pull_request:
  # release.yaml runs this on main, before it releases.
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/airflow-etl-platform
            ~/.cache/rattler
            ~/.cache/uv
          key: downloads-${{ hashFiles('versions.yaml', 'requirements/*.txt', 'images/*/requirements.txt') }}
      - name: Raise the inotify limits for kind
        run: sudo sysctl fs.inotify.max_user_instances=512 fs.inotify.max_user_watches=524288
      - run: make lint test e2e
      - if: failure()
        run: make status
