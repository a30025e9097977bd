version: 1
title: "Make it faster: a sparse matrix times a vector"
order: 49
topic: Patterns
build: {provided: harness.h}
run: {harness: sparse_rows.cu, args: ["{seed}", 256, 1800, 2200]}
hints:
  - Let lane L of a row's warp take that row's entries L, L + 32, L + 64 and so on.
  - The lanes then add their sums with shuffles. Remember to launch 32 threads for each row.
checks:
  - name: Multiplies short, long and empty rows
    points: 0
    matrix: &shapes
      - {rows: 1, least: 1, most: 1}
      - {rows: 1301, least: 0, most: 5}
      - {rows: 70001, least: 0, most: 2}
      - {rows: 37, least: 20, most: 300}
      - {rows: 256, least: 1800, most: 2200}
    run: {args: ["{seed}", "{rows}", "{least}", "{most}"]}
    buffer: {result: y, type: float, tolerance: {abs: 1e-3, rel: 2e-5}, unwritten: -999}
    hint: A row's length need not be a multiple of 32, and an empty row's product is 0.

  - name: Has no races or memory errors
    points: 0
    run: {args: ["{seed}", 37, 0, 70]}
    clean: true
    hint: All 32 lanes take part in each shuffle, and one of them stores the row's sum.

  # The estimate counts only kernels, so work on the host would be free.
  - name: Keeps the data in device memory
    points: 0
    calls: {forbid: [{name: cudaMemcpy*, direction: DeviceToHost}, cudaMallocManaged, cudaMallocHost]}
    hint: Let the kernels do all of the work, and take any extra room from cudaMalloc.

  - name: Is nearly as fast as the solution
    points: 10
    speed: {full: 3, zero: 6, by: estimate}
    hint: Give each row a warp or a block, whose lanes read neighbouring entries.
