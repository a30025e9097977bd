version: 1
title: Tiles that hang over the edge
order: 14
topic: Arrays and grids
hints:
  - (size + 31) / 32 is size / 32 rounded up.
  - Test the column against the width and the row against the height, each by itself.
checks:
  - name: Launches just enough blocks of 32 x 32
    points: 2
    launch: {kernel: paint, count: 1, block: [32, 32], covers: [1920, 1080], tight: true}
    hint: 1080 / 32 rounds down to 33, which leaves 24 rows out.

  - name: Each thread paints its own pixel
    points: 0
    metrics: {kernel: paint, assert: [global_stores > 0, thread_accesses <= 3]}
    hint: Each thread inside the image stores one pixel.

  - name: Paints every pixel
    points: 2
    needs: Each thread paints its own pixel
    buffer:
      kernel: paint
      arg: image
      type: uint8
      width: 1920
      count: 1920 * 1080
      values: (i % 1920 + 3 * (i / 1920)) % 256
    hint: x is the column and y is the row. Each row before this one takes up width pixels.

  - name: Stays above the bottom edge
    points: 2
    needs: Paints every pixel
    clean: true
    hint: The last row is height - 1.

  - name: Stays inside the right edge
    points: 2
    needs: Stays above the bottom edge
    run: &overhanging {harness: image_bounds.cu, args: 333 101}
    clean: true
    hint: Testing y * width + x against the image's size is not enough. Test x against the width.

  - name: Works for another image, and tiles of another shape
    points: 1
    needs: Stays inside the right edge
    run: *overhanging
    buffer: {kernel: paint, arg: image, type: uint8, width: 333}
    hint: Take the image's sides from the parameters, and the tile's from blockDim.x and blockDim.y.

  - name: Threads outside the image do nothing
    points: 1
    needs: Works for another image, and tiles of another shape
    run: *overhanging
    metrics: {kernel: paint, assert: writers_per_element == 1}
    hint: A thread outside the image must not paint some other pixel instead.
