# .github/workflows/marketplace.yml
name: Marketplace
on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 5 * * 1" # remote entries break without a commit here

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: marketplace-index/marketplace-index@main

  code-scanning:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v5
      - uses: marketplace-index/marketplace-index@main
        continue-on-error: true
        with:
          sarif: marketplace.sarif
      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: marketplace.sarif
