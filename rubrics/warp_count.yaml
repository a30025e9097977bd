version: 1
title: The warps of the largest block
order: 3
topic: Threads and warps
hints:
  - Every block has a thread 0, whatever its size.
  - The number of warps follows from blockDim.x as a thread's warp does from threadIdx.x.
checks:
  - name: Launches 1 block of 1024 threads
    points: 2
    launch: {kernel: countWarps, grid: 1, block: 1024, count: 1}
    hint: In <<<blocks, threads>>> the second number counts the threads of each block.

  - name: Each thread prints its warp
    points: 3
    output:
      from: device
      each: {t: 0..1023}
      line: "thread {t} is in warp {t / 32}"
      printed_by: thread == t
      extra: ignore
    hint: Each run of 32 threads shares one warp number.

  - name: The total is printed once
    points: 3
    output: {from: device, lines: 1024 threads make 32 warps, extra: ignore}
    hint: Without an if, all 1024 threads print the total.

  - name: Works for a smaller block too
    points: 2
    needs: [Each thread prints its warp, The total is printed once]
    run: {kernel: countWarps}
    matrix: {block: [32, 96, 992]}
    output: {from: device, same_as: solution}
    hint: Take the block's size from blockDim.x, and print nothing else.
