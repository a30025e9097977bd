version: 1
title: Coalesce a transpose
order: 36
topic: Speed
build: {provided: harness.h}
run: {harness: coalesced_transpose.cu, args: [64, 96]}
hints:
  - The lanes of a warp differ in threadIdx.x, so threadIdx.x must move along a row in both matrices.
  - The tile at (blockIdx.x, blockIdx.y) lands at (blockIdx.y, blockIdx.x). Swap the thread's indices only when you read the tile.
checks:
  - name: Transposes the matrix
    points: 0
    buffer: {kernel: transpose, arg: out, type: float, width: 64, unwritten: -999}
    hint: The tiles change places, and so do the elements within each tile.

  - name: Loads and stores are coalesced
    points: 5
    matrix: [{rows: 64, columns: 96}, {rows: 56, columns: 88}]
    run: {args: ["{rows}", "{columns}"]}
    metrics:
      kernel: transpose
      assert: [sectors_per_load <= 4, sectors_per_store <= 4, global_stores <= 64 * 96 / 32, thread_accesses <= 32]
    hint: Each warp should read 32 floats of one row, and write 32 floats of one row.

  - name: Works when the tiles hang over the edges
    points: 2
    needs: Loads and stores are coalesced
    run: &ragged {args: [45, 70]}
    buffer: {kernel: transpose, arg: out, type: float, width: 45, unwritten: -999}
    hint: A thread stores another element than it loaded, so the store needs a bounds check of its own.

  - name: Has no races or memory errors
    points: 2
    needs: Loads and stores are coalesced
    run: *ragged
    clean: true
    hint: Put the barrier outside the bounds checks, between filling the tile and reading it.

  # The margin admits a tile with bank conflicts, which the next exercise is about.
  - name: Is nearly as fast as the solution
    points: 1
    needs: [Works when the tiles hang over the edges, Has no races or memory errors]
    run: {args: [1024, 1024]}
    speed: {full: 5, zero: 10, by: estimate}
    hint: A thread needs one load, one barrier and one store, and no loop.
