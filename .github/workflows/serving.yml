name: TensorFlow Serving

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  conformance:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      CBSUM_EXPORT: ${{ github.workspace }}/cbsum-demo/export
      CBSUM_URL: http://127.0.0.1:8501
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make demo
      - name: Start the official image
        run: |
          docker compose -f deploy/compose.yaml up --detach
          curl --fail --retry 60 --retry-delay 2 --retry-all-errors "$CBSUM_URL/v1/models/cbsum/metadata"
      - run: .venv/bin/pytest tests/integration/test_rest_conformance.py
      - if: failure()
        run: docker compose -f deploy/compose.yaml logs
