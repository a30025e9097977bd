version: 1
title: The shapes that a block may have
order: 10
topic: Arrays and grids
build: {provided: harness.h}
run:
  harness: block_limits.cu
  args: 8x4x2 1x1x1 1024x1x1 1x1024x1 4x4x64 32x32x1 5x3x7
hints:
  - In a block of several dimensions, many threads have threadIdx.x == 0. Only one has 0 in all three.
  - Each dimension has a limit, and so has their product. A size of 0 is refused too.
checks:
  - name: Each legal block describes itself once
    points: 4
    output: {from: device, same_as: solution}
    hint: A block at the limit, such as 1024 x 1 x 1 or 4 x 4 x 64, is still legal.

  - name: Tells legal shapes from the others
    points: 4
    needs: Each legal block describes itself once
    run: &mixed
      args: >-
        8x4x2 1025x1x1 1x1025x1 1x1x65 32x32x2 33x32x1 25x41x1 0x4x1 4x0x1 4x4x0 16x1x64
        4194305x1024x1 2x2147483649x1 65536x65536x1 4294967295x4294967295x1 1x1x4294967295
    output: {from: harness, same_as: solution}
    hint: Test each dimension by itself, and then the product, which can wrap round when one is huge.

  - name: Never tries a launch that is refused
    points: 2
    needs: Each legal block describes itself once
    run: *mixed
    launch: {kernel: describeBlock, grid: 1, error: false}
    hint: Check the shape first, and launch only if it passes.
