version: 1
title: Which warp is this thread in?
order: 1
topic: Threads and warps
hints:
  - Dividing one int by another drops the remainder, so 70 / 32 is 2.
  - A kernel can call printf just as main does. Use %d for each of the three numbers.
checks:
  - name: Launches 1 block of 128 threads
    points: 2
    launch: {grid: 1, block: 128, count: 1}
    hint: In <<<blocks, threads>>> the first number counts blocks.

  - name: Each thread prints its warp
    points: 5
    output:
      from: device
      each: {t: 0..127}
      line: "Block ID: 0 --- Thread ID: {t} --- Warp ID: {t / 32}"
      printed_by: thread == t
    hint: The warp is the quotient of the thread's number by 32, not the remainder.

  - name: Works for another launch too
    points: 3
    needs: Each thread prints its warp
    run: {kernel: "*"}
    matrix: [{grid: 3, block: 160}, {grid: 2, block: 1000}, {grid: 260, block: 1}]
    output:
      from: device
      each: {b: 0..grid - 1, t: 0..block - 1}
      line: "Block ID: {b} --- Thread ID: {t} --- Warp ID: {t / 32}"
      printed_by: blockIdx.x == b and threadIdx.x == t
    hint: Take the block's number from blockIdx.x, and count warps within the block.
