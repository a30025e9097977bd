version: 1
title: Find the bug in a bitonic sort
order: 48
topic: Patterns
build: {provided: harness.h}
run: {harness: bug_bitonic.cu, args: [4096]}
hints:
  - Which threads does __syncthreads() wait for? Where is a key's partner when the gap is 256?
  - Launches in one stream run one after another, so the end of a launch is a barrier for the whole grid.
checks:
  - name: Has no races or memory errors
    points: 0
    matrix: {args: [2, 4096]}
    clean: true
    hint: A barrier holds one block, but partners may be in different blocks.

  - name: Sorts the keys
    points: 7
    matrix: {n: [2, 4, 128, 256, 512, 1024, 2048, 4096]}
    run: {args: ["{n}"]}
    buffer: {result: keys, type: int}
    hint: Keep the order of the steps. The runs double, and within each the gap halves.

  - name: Many blocks share the steps
    points: 3
    needs: Sorts the keys
    metrics: {kernel: bitonic, assert: [block_share <= 0.55, instructions <= 4 * solution.instructions]}
    hint: One block that loops over all the keys has no race, but it leaves the other SMs idle.
