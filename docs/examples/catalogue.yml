# Crawls the lists in sources.txt and publishes the catalogue on GitHub Pages.
# Save it as .github/workflows/catalogue.yml, and set Settings > Pages > Source to "GitHub Actions".
name: Catalogue

on:
  schedule:
    - cron: "17 * * * *"
  push:
    branches: [main]
  workflow_dispatch:

permissions: {}

concurrency:
  group: catalogue

jobs:
  export:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - run: go install github.com/marketplace-index/marketplace-index/cmd/marketplace-index@latest

      # The cache keeps a list's last good copy through an outage, and the site its previous shards.
      - uses: actions/cache@v4
        with:
          path: |
            state
            site
          key: catalogue-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: catalogue-

      # A list that fails is shown as stale, and must not hold back the others.
      - run: marketplace-index crawl --from sources.txt --db state/index.db
        continue-on-error: true
      - run: marketplace-index export site --from sources.txt --db state/index.db
      - uses: actions/upload-pages-artifact@v4
        with:
          path: site

  publish:
    needs: export
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
