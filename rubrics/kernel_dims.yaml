version: 1
title: Where a thread is in its launch
order: 11
topic: Arrays and grids
hints:
  - Write dim3(2, 4). Without the word dim3, C++ reads (2, 4) as just 4.
  - Print the whole line with one printf, or other threads' text will land in the middle of it.
checks:
  - name: Launches 2 blocks of 2 x 4 threads
    points: 3
    launch: {kernel: showDims, grid: 2, block: [2, 4], count: 1}
    hint: The grid comes first, then the block. Each may be a dim3.

  - name: Each thread says where it is
    points: 4
    output:
      from: device
      each: {b: 0..1, x: 0..1, y: 0..3}
      line: "block ({b},0,0) of (2,1,1), thread ({x},{y},0) of (2,4,1)"
      printed_by: block == b and threadIdx.x == x and threadIdx.y == y
    hint: gridDim counts blocks, and blockDim counts threads.

  - name: Works in three dimensions
    points: 3
    needs: Each thread says where it is
    matrix: [{gx: 4, gy: 3, gz: 2, bx: 2, by: 3, bz: 4}, {gx: 1, gy: 2, gz: 11, bx: 12, by: 1, bz: 3}]
    run: {kernel: showDims, grid: [gx, gy, gz], block: [bx, by, bz]}
    output:
      from: device
      each: {i: 0..gx - 1, j: 0..gy - 1, k: 0..gz - 1, x: 0..bx - 1, y: 0..by - 1, z: 0..bz - 1}
      line: "block ({i},{j},{k}) of ({gx},{gy},{gz}), thread ({x},{y},{z}) of ({bx},{by},{bz})"
      printed_by:
        - blockIdx.x == i and blockIdx.y == j and blockIdx.z == k
        - threadIdx.x == x and threadIdx.y == y and threadIdx.z == z
    hint: Print all twelve numbers from the built-in variables, even those that are 0 or 1 here.
