version: 1
title: One number for each thread
order: 12
topic: Arrays and grids
hints:
  - Block b has b blocks before it, and each of them has blockDim.x threads.
  - The six indices should be 0 to 5, each of them once.
checks:
  - name: Launches 2 blocks of 3 threads
    points: 2
    launch: {kernel: showIndex, grid: 2, block: 3, count: 1}
    hint: In <<<blocks, threads>>> the first number counts blocks.

  - name: Each thread prints its global index
    points: 5
    output:
      from: device
      each: {b: 0..1, t: 0..2}
      line: "{b} * 3 + {t} = {3 * b + t}"
      printed_by: block == b and thread == t
    hint: A block's size is blockDim.x. gridDim.x is the number of blocks.

  - name: Works for another launch too
    points: 3
    needs: Each thread prints its global index
    run: {kernel: showIndex}
    matrix: [{grid: 5, block: 40}, {grid: 3, block: 1024}, {grid: 260, block: 1}]
    output:
      from: device
      each: {b: 0..grid - 1, t: 0..block - 1}
      line: "{b} * {block} + {t} = {block * b + t}"
      printed_by: blockIdx.x == b and threadIdx.x == t
    hint: Take the block's size from blockDim.x.
