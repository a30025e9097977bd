version: 1
title: A warp that is not full
order: 4
topic: Threads and warps
hints:
  - A thread is the first of its warp when its number divides by 32 with no remainder.
  - From thread t to the end of the block there are blockDim.x - t threads. A warp takes at most 32.
checks:
  - name: Launches 1 block of 100 threads
    points: 2
    launch: {kernel: describeWarps, grid: 1, block: 100, count: 1}
    hint: Ask for exactly 100 threads. The GPU rounds up to whole warps by itself.

  - name: Each warp says how full it is
    points: 5
    output:
      from: device
      each: {w: 0..3}
      line: "warp {w}: {min(32, 100 - 32 * w)} active, {max(0, 32 * w - 68)} idle"
      printed_by: thread == 32 * w
    hint: Only the last warp can be short of threads.

  - name: Works for other block sizes too
    points: 3
    needs: Each warp says how full it is
    run: {kernel: describeWarps}
    matrix: {block: [1, 7, 32, 64, 161, 1023, 1024]}
    output: {from: device, same_as: solution, printed_by: lane == 0}
    hint: When the block's size is a multiple of 32, its last warp is full, not empty.
