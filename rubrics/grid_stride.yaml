version: 1
title: More elements than threads
order: 22
topic: Memory
build: {provided: harness.h}
run: {harness: grid_stride.cu, args: ["{seed}", 2048, 4, 64]}
hints:
  - The grid has gridDim.x * blockDim.x threads.
  - The loop's condition, i < n, is also the bounds check.
checks:
  - name: 256 threads cover 2048 elements
    points: 3
    buffer: &y {kernel: saxpy, arg: y, type: float}
    hint: A step that is too short makes several threads update the same element.

  - name: The whole grid shares the work
    points: 1
    needs: 256 threads cover 2048 elements
    metrics: {kernel: saxpy, assert: thread_share <= 2.0 / 256}
    hint: Every thread of every block starts at its own global index.

  - name: Works for any launch
    points: 2
    needs: 256 threads cover 2048 elements
    matrix: &launches
      - {n: 50, blocks: 1, size: 1}
      - {n: 1000, blocks: 3, size: 96}
      - {n: 10, blocks: 2, size: 32}
      - {n: 70001, blocks: 5, size: 7}
      - {n: 140001, blocks: 300, size: 224}
    run: &launch {args: ["{seed}", "{n}", "{blocks}", "{size}"]}
    buffer: *y
    hint: Take the step from gridDim.x and blockDim.x, and do not assume that it divides n.

  - name: Makes no memory errors
    points: 2
    needs: 256 threads cover 2048 elements
    matrix: *launches
    run: *launch
    clean: true
    hint: Test i < n before every element, the first one too.

  - name: Neighbouring lanes take neighbouring elements
    points: 2
    needs: 256 threads cover 2048 elements
    metrics: {kernel: saxpy, assert: [sectors_per_load <= 4, global_stores <= 64]}
    hint: Do not give a thread a run of elements in a row. Let the whole grid move along the array.
