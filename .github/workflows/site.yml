name: Publish the playground

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read
  pages: write
  id-token: write

concurrency: pages

jobs:
  publish:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v7
      - run: rustup default 1.95
      - run: web/build
      - run: npm ci --prefix web && node web/drive.mjs
      - uses: actions/upload-pages-artifact@v5
        with:
          path: web/site
      - id: deploy
        uses: actions/deploy-pages@v5
