version: 1
title: Where each warp starts
order: 6
topic: Threads and warps
hints:
  - A thread's warp is threadIdx.x / 32, and its lane is threadIdx.x % 32.
  - Every thread runs the whole kernel, so you need no loop. Put the printf under a test that only lane 0 passes.
  - Launch with warpStarts<<<blocks, threads>>>(), and wait for it before main returns.
checks:
  - name: Launches 2 blocks of 96 threads
    points: 2
    launch: {kernel: warpStarts, grid: 2, block: 96, count: 1}
    hint: In <<<blocks, threads>>> the first number counts blocks.

  - name: Lane 0 of each warp says where it starts
    points: 5
    output:
      from: device
      each: {b: 0..1, w: 0..2}
      line: "block {b}, warp {w} starts at thread {32 * w}"
      printed_by: block == b and warp == w and lane == 0
    hint: The warp is threadIdx.x / 32 and the lane is threadIdx.x % 32. Each warp prints its own line.

  - name: Works for another launch too
    points: 3
    needs: [Lane 0 of each warp says where it starts]
    matrix: [{grid: 3, block: 160}, {grid: 3, block: 161}, {grid: 3, block: 1024}]
    run: {kernel: warpStarts}
    output:
      from: device
      each: {b: 0..2, w: 0..(block - 1) / 32}
      line: "block {b}, warp {w} starts at thread {32 * w}"
      printed_by: blockIdx.x == b and threadIdx.x == 32 * w
    hint: Work everything out from threadIdx and blockIdx, so that no size is written into the kernel.
