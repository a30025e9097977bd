version: 1
title: Sixteen results for each thread
order: 62
topic: Fast matrix products
build: {provided: harness.h}
run: {harness: register_tiling.cu, args: [128, 48, 192]}
hints:
  - Each tile has 1024 elements, so each of the 256 threads loads 4 of A and 4 of B.
  - Thread (x, y) can take rows y, y + 16, y + 32 and y + 48, and the columns likewise. Its loads then coalesce.
checks:
  - name: Multiplies the matrices
    points: 3
    buffer: {kernel: matmul, arg: c, type: float, width: 192, tolerance: 0.005, unwritten: -999}
    hint: A row of A has k elements. A row of B or C has n.

  - name: Works for other sizes
    points: 1
    needs: Multiplies the matrices
    matrix: [{m: 64, k: 16, n: 64}, {m: 192, k: 80, n: 64}]
    run: {args: ["{m}", "{k}", "{n}"]}
    buffer: {kernel: matmul, arg: c, type: float, tolerance: 0.005, unwritten: -999}
    hint: blockIdx.y picks the rows, and blockIdx.x the columns.

  - name: Uses each loaded number four times
    points: 3
    needs: Multiplies the matrices
    # 48 warps each take 48 steps.
    metrics: {kernel: matmul, assert: [0 < shared_loads <= 10 * 48 * 48, global_loads <= 48 * 48, block_share <= 0.75]}
    hint: In each step, copy 4 numbers of each tile into variables, and multiply those.

  - name: Walks along k in steps of 16
    points: 1
    needs: Multiplies the matrices
    # 6 blocks each take 3 steps.
    metrics: {kernel: matmul, assert: barriers <= 6 * 3 * 5}
    hint: Fill both tiles for 16 values of k at once. A step then needs only two barriers.

  - name: Has no races or memory errors
    points: 2
    needs: Multiplies the matrices
    clean: true
    hint: Wait after filling the tiles, and again before the next ones overwrite them.
