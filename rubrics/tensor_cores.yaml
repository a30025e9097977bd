version: 1
title: A warp multiplies whole tiles
order: 63
topic: Fast matrix products
build: {provided: harness.h}
run: {harness: tensor_cores.cu, args: ["{seed}", 32, 112, 48]}
hints:
  - The tile of A starts at row 16 * blockIdx.y and column `start`. The tile of B starts at row `start`.
  - A stride is the length of a row of the whole matrix, so k for A, and n for B and C.
checks:
  - name: Multiplies the matrices
    points: 3
    buffer: {kernel: matmul, arg: c, type: float, width: 48, unwritten: -999}
    hint: Clear the sums once, before the loop, and store them once, after it.

  - name: Works for other sizes
    points: 1
    needs: Multiplies the matrices
    matrix: [{m: 16, k: 16, n: 16}, {m: 64, k: 48, n: 32}]
    run: {args: ["{seed}", "{m}", "{k}", "{n}"]}
    buffer: {kernel: matmul, arg: c, type: float, unwritten: -999}
    hint: Each matrix has a stride of its own.

  - name: The tensor cores do the multiplying
    points: 4
    needs: Multiplies the matrices
    # Each of the 6 warps has 7 pairs of tiles.
    metrics: {kernel: matmul, assert: [tensor_products >= 6 * 7, block_share <= 0.75]}
    hint: One mma_sync takes the place of 4096 multiplications.

  - name: Has no races or memory errors
    points: 2
    needs: Multiplies the matrices
    clean: true
    hint: The loop's last tiles begin at k - 16.
