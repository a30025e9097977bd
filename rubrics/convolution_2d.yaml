version: 1
title: A window over an image
order: 45
topic: Patterns
build: {provided: harness.h}
run: {harness: convolution_2d.cu, args: ["{seed}", 64, 48]}
hints:
  - Number the 400 places of the tile, and let the 256 threads step through them as in a grid-stride loop.
  - The tile's place (0, 0) is the pixel 2 left of and 2 above the block's first.
checks:
  - name: Convolves an image of whole tiles
    points: 3
    buffer: {kernel: convolve, arg: out, type: int, width: 64, unwritten: -999}
    hint: The first index of the weights is the row. If only pixels near a tile's corners are wrong, look at the halo.

  - name: Works for any size
    points: 2
    needs: Convolves an image of whole tiles
    matrix: &sizes [{width: 1, height: 1}, {width: 33, height: 49}, {width: 7, height: 50}, {width: 300, height: 259}]
    run: &size {args: ["{seed}", "{width}", "{height}"]}
    buffer: {kernel: convolve, arg: out, type: int, unwritten: -999}
    hint: Threads outside the image have no output, but must still help to fill the tile.

  - name: Takes its windows from shared memory
    points: 3
    needs: Convolves an image of whole tiles
    metrics: {kernel: convolve, assert: [global_loads <= 6 * 96, shared_loads > 0, thread_share <= 0.005, block_share <= 0.75]}
    hint: After the barrier, each thread reads its own window, and only from the tile.

  - name: Has no races or memory errors
    points: 2
    needs: Convolves an image of whole tiles
    matrix: *sizes
    run: *size
    clean: true
    hint: Test a pixel against all four edges before you load it.
