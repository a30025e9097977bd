version: 1
title: Just enough blocks
order: 16
topic: Arrays and grids
hints:
  - Add something to n before you divide, so that any remainder carries over into one more block.
  - What you add must be less than a whole block, or an exact multiple would carry over too.
checks:
  - name: Visits all of 15 elements
    points: 3
    run: {args: 15 4}
    output: {from: device, each: {i: 0..14}, line: "element {i}", printed_by: global_thread == i}
    hint: Division of ints rounds down, so the last elements get no thread.

  - name: Has no spare block for 16 elements
    points: 3
    needs: Visits all of 15 elements
    run: {args: 16 4}
    launch: {kernel: visit, grid: 4, block: 4, count: 1}
    hint: When the block's size divides n, there is nothing to round.

  - name: Is right for other sizes
    points: 2
    needs: Has no spare block for 16 elements
    matrix:
      - {n: 1, size: 4}
      - {n: 17, size: 4}
      - {n: 7, size: 1}
      - {n: 512, size: 256}
      - {n: 1000, size: 96}
    run: {args: ["{n}", "{size}"]}
    launch: {kernel: visit, block: size, covers: n, tight: true, count: 1}
    hint: Use the threads parameter, not the number 4.

  - name: Is right for long arrays and any block size
    points: 2
    needs: Is right for other sizes
    run:
      harness: ceil_div.cu
      args: 192 96 193 96 1 1024 1000 1000 16777217 256 16777217 1 1999999999 1023 2000000000 1024
    output: {from: harness, same_as: solution}
    hint: Stay with ints. A float cannot hold every whole number above 16,777,216.
