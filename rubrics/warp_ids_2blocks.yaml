version: 1
title: Warps start again in each block
order: 2
topic: Threads and warps
hints:
  - A kernel that takes its numbers from blockIdx.x and threadIdx.x works for any launch.
  - A launch returns at once. cudaDeviceSynchronize() waits for the kernel and delivers its lines.
checks:
  - name: Launches 2 blocks of 64 threads
    points: 2
    launch: {grid: 2, block: 64, count: 1}
    hint: One launch starts both blocks.

  - name: Warps are counted within each block
    points: 5
    output:
      from: device
      each: {b: 0..1, t: 0..63}
      line: "Block ID: {b} --- Thread ID: {t} --- Warp ID: {t / 32}"
      printed_by: block == b and thread == t
    hint: The warp depends on threadIdx.x alone, whichever block the thread is in.

  - name: Works for another launch too
    points: 3
    needs: Warps are counted within each block
    run: {kernel: "*"}
    matrix: [{grid: 3, block: 96}, {grid: 2, block: 1000}, {grid: 260, block: 1}]
    output:
      from: device
      each: {b: 0..grid - 1, t: 0..block - 1}
      line: "Block ID: {b} --- Thread ID: {t} --- Warp ID: {t / 32}"
      printed_by: blockIdx.x == b and threadIdx.x == t
    hint: Do not build 2 or 64 into the kernel.
