version: 1
title: Three dimensions
order: 24
topic: Memory
build: {provided: harness.h}
run: {harness: volume_index.cu, args: 13 10 7 kernel}
hints:
  - A row has nx cells, and a slice has nx * ny.
  - The grid is a dim3 of three divisions, each rounded up.
checks:
  - name: The kernel labels each cell
    points: 3
    buffer: {kernel: label, arg: volume, type: int, unwritten: -999}
    hint: The cell at (x, y, z) comes after z whole slices, y whole rows and x cells.

  - name: Each thread labels one cell
    points: 1
    needs: The kernel labels each cell
    metrics: {kernel: label, assert: [thread_accesses <= 3, writers_per_element == 1]}
    hint: The kernel needs no loop. x, y and z each come from blockIdx, blockDim and threadIdx.

  - name: The kernel stays inside the volume
    points: 2
    needs: The kernel labels each cell
    clean: true
    hint: Test each of x, y and z against its own size.

  - name: labelVolume launches just enough blocks of 8 x 4 x 2
    points: 2
    matrix: &sizes [{nx: 16, ny: 12, nz: 8}, {nx: 19, ny: 5, nz: 9}, {nx: 1, ny: 1, nz: 1}, {nx: 3, ny: 107, nz: 131}, {nx: 301, ny: 2, nz: 3}]
    run: &launched {args: ["{nx}", "{ny}", "{nz}", host]}
    launch: {kernel: label, count: 1, block: [8, 4, 2], covers: [nx, ny, nz], tight: true}
    hint: Divide each size by that side of the block, and round up.

  - name: labelVolume labels volumes of any size
    points: 2
    needs: [The kernel labels each cell, labelVolume launches just enough blocks of 8 x 4 x 2]
    matrix: *sizes
    run: *launched
    buffer: {kernel: label, arg: volume, type: int, unwritten: -999}
    hint: Pass the three sizes to the kernel in the same order.
