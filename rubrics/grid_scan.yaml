version: 1
title: Running totals across blocks
order: 43
topic: Reduce and scan
build: {provided: harness.h}
run: {harness: grid_scan.cu, args: [5000]}
hints:
  - 65536 elements make 256 blocks, so one block can scan all of their sums.
  - After the second launch, sums[b] includes block b. Block b needs the total that stops just before it.
checks:
  - name: Scans twenty blocks
    points: 3
    buffer: &out {result: out, type: int, unwritten: -999}
    hint: If only the first 256 totals are right, look at what each later block adds.

  - name: Works for any length
    points: 2
    needs: Scans twenty blocks
    matrix: {n: [1, 256, 257, 513, 65281, 65536]}
    run: &length {args: ["{n}"]}
    buffer: *out
    hint: Round the number of blocks up. The first block has nothing before it.

  - name: The threads share the work
    points: 2
    needs: Scans twenty blocks
    run: {args: [65536]}
    metrics: {assert: thread_accesses <= 250}
    hint: Scan the blocks' sums with scanBlocks too, rather than in one thread's loop.

  - name: Has no races, memory errors or leaks
    points: 2
    needs: Scans twenty blocks
    matrix: {n: [1, 5000]}
    run: *length
    clean: [all, leak]
    hint: Blocks of one launch cannot wait for each other. Free the sums when you are done.

  - name: Keeps the sums on the device
    points: 1
    needs: Scans twenty blocks
    calls: {forbid: [{name: cudaMemcpy*, direction: DeviceToHost}, cudaMallocManaged, cudaMallocHost]}
    hint: A copy to the host makes it wait for the GPU. Scan the sums with a launch.
