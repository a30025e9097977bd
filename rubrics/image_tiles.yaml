version: 1
title: Tiles that fit an image exactly
order: 13
topic: Arrays and grids
hints:
  - 1080 is 8 * 27 * 5, so a tile may be 8, 24, 27 or 30 rows high, but not 16 or 32.
  - The grid counts tiles, not pixels. Divide each side of the image by that side of the tile.
checks:
  - name: Launches exactly 1920 x 1080 threads
    points: 3
    launch:
      kernel: paint
      count: 1
      covers: [1920, 1080]
      assert: [threads == 1920 * 1080, threads_per_block >= 64]
    hint: Both sides of the tile must divide the image's with no remainder.

  - name: Each thread paints its own pixel
    points: 0
    metrics: {kernel: paint, assert: [global_stores > 0, thread_accesses <= 3]}
    hint: Each thread inside the image stores one pixel.

  - name: Paints every pixel
    points: 5
    needs: Each thread paints its own pixel
    run: {inputs: {kernel: paint, arg: image, type: uint8, min: 0, max: 255}}
    buffer:
      kernel: paint
      arg: image
      type: uint8
      width: 1920
      count: 1920 * 1080
      values: (i % 1920 + 3 * (i / 1920)) % 256
    hint: x is the column and y is the row. Each row before this one takes up width pixels.

  - name: Makes no memory errors
    points: 2
    needs: Paints every pixel
    clean: true
    hint: Each pixel belongs to one thread, and no thread may lie outside the image.
