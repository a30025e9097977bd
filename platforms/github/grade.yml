# This grade is feedback, since a pull request can edit this file. The grade of record comes from the instructor.
name: Grade

on:
  pull_request:
  push:
    branches: [main, master]

permissions:
  contents: read

concurrency:
  group: grade-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

jobs:
  grade:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0
          persist-credentials: false

      - id: grader
        name: Take the grader from the base, not from the change
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
        run: |
          # The event's base can be older than the one that GitHub merged the change into.
          if [ "$GITHUB_EVENT_NAME" = pull_request ] && git rev-parse -q --verify 'HEAD^2' >/dev/null; then
            BASE=$(git rev-parse 'HEAD^1')
          fi
          # A repository's first push has no base.
          git cat-file -e "$BASE:.warpgrade/warpgrade.tar.gz" 2>/dev/null || BASE=HEAD
          rm -rf .warpgrade-action
          mkdir .warpgrade-action
          git cat-file blob "$BASE:.warpgrade/warpgrade.tar.gz" | tar -xz -C .warpgrade-action
          echo "base=$BASE" >> "$GITHUB_OUTPUT"

      - uses: ./.warpgrade-action
        with:
          base: ${{ steps.grader.outputs.base }}
