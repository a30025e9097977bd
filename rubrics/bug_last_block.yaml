version: 1
title: Find the bug in a sum that the last block finishes
order: 42
topic: Reduce and scan
build: {provided: harness.h}
run: {harness: bug_last_block.cu, args: [1000]}
hints:
  - A block makes two stores that the last block relies on. Which of them must arrive first?
  - The fence goes between the store of the partial sum and the atomic operation that announces it.
checks:
  - name: Each block leaves its partial sum
    points: 0
    buffer: {kernel: sumInOneLaunch, arg: partials, type: int, unwritten: -999}
    hint: The kernel can be mended by adding one line.

  - name: Each block counts itself off
    points: 0
    metrics: {kernel: sumInOneLaunch, assert: [global_atomics == 8, shared_loads > 0, block_share <= 0.5]}
    hint: Keep the tree, and the one atomic operation of each block.

  # A condition, because on a GPU the racing kernel nearly always gets the right result.
  - name: Has no races or memory errors
    points: 0
    matrix: {schedule: [forward, reversed, shuffled]}
    clean: true
    hint: The count can arrive before the partial sum that it announces.

  - name: Sums the elements, whichever block comes last
    points: 10
    matrix: [{n: 1, schedule: reversed}, {n: 1000, schedule: reversed}, {n: 1283, schedule: shuffled}, {n: 140001, schedule: shuffled}]
    run: {args: ["{n}"]}
    buffer: {kernel: sumInOneLaunch, arg: total, type: int, unwritten: -999}
    hint: The last block to finish need not be the one with the highest number.
