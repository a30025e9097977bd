version: 1
title: A thread's lane
order: 5
topic: Threads and warps
hints:
  - The % operator gives the remainder of a division.
  - Check your formulas on thread 70, which is 2 * 32 + 6.
checks:
  - name: Launches 1 block of 128 threads
    points: 2
    launch: {kernel: printLanes, grid: 1, block: 128, count: 1}
    hint: In <<<blocks, threads>>> the first number counts blocks.

  - name: Each thread prints its lane and warp
    points: 5
    output:
      from: device
      each: {t: 0..127}
      line: "thread {t} is lane {t % 32} of warp {t / 32}"
      printed_by: thread == t
    hint: The line gives the lane first, then the warp.

  - name: Works for another block size too
    points: 3
    needs: Each thread prints its lane and warp
    run: {kernel: printLanes}
    matrix: {block: [5, 200, 1024]}
    output:
      from: device
      each: {t: 0..block - 1}
      line: "thread {t} is lane {t % 32} of warp {t / 32}"
      printed_by: thread == t
    hint: A warp has 32 lanes, whatever the size of the block.
