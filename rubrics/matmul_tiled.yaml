version: 1
title: Multiply matrices in tiles
order: 39
topic: Speed
build: {provided: harness.h}
run: {harness: matmul_tiled.cu, args: [32, 64, 48]}
hints:
  - For the tiles that begin at `start`, thread (x, y) loads A at (row, start + x) and B at (start + y, column).
  - Where a tile hangs over the edge of its matrix, store a 0. Threads outside C must still help to load.
checks:
  - name: Multiplies matrices of whole tiles
    points: 3
    buffer: {kernel: matmul, arg: c, type: float, width: 48, tolerance: 0.01, unwritten: -999}
    hint: A row of A has k elements. A row of B or C has n.

  - name: Works for any sizes
    points: 2
    needs: Multiplies matrices of whole tiles
    matrix: &sizes [{m: 1, k: 1, n: 1}, {m: 21, k: 37, n: 35}, {m: 35, k: 5, n: 18}, {m: 2, k: 300, n: 3}]
    run: &size {args: ["{m}", "{k}", "{n}"]}
    buffer: {kernel: matmul, arg: c, type: float, tolerance: 0.01, unwritten: -999}
    hint: Round the number of tiles up, and fill what lies outside a matrix with zeros.

  - name: Reuses tiles from shared memory
    points: 2
    needs: Multiplies matrices of whole tiles
    # The plain kernel loads 2 * 64 times in each of 48 warps.
    metrics: {kernel: matmul, assert: [global_loads <= 2 * 64 * 48 / 4, shared_loads > 0, thread_share <= 2.0 / 1536]}
    hint: The inner loop should read only the two tiles.

  - name: Has no races or memory errors
    points: 2
    needs: Multiplies matrices of whole tiles
    matrix: *sizes
    run: *size
    clean: true
    hint: Wait a second time before the next tiles overwrite these, and guard each load by itself.

  # The margin admits tiles with bank conflicts.
  - name: Is nearly as fast as the solution
    points: 1
    needs: [Works for any sizes, Reuses tiles from shared memory, Has no races or memory errors]
    run: {args: [384, 256, 384]}
    speed: {full: 8, zero: 16, by: estimate}
    hint: Add the products in a variable, and store it once, after the last tiles.
