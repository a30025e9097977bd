version: 1
title: A block's scan from CUB
order: 59
topic: Libraries and the runtime
build: {provided: harness.h}
run: {harness: cub_scan.cu, args: [1536]}
hints:
  - A thread's four elements are neighbours, and begin at 4 times its global index.
  - Threads past the end must call the scan too. Give them zeros.
checks:
  - name: Finds where each run starts
    points: 4
    buffer: &starts {kernel: startsOfRuns, arg: starts, type: int, unwritten: -999}
    hint: The sum is exclusive, so each block's first result is 0.

  - name: Works when the last block is not full
    points: 2
    needs: Finds where each run starts
    matrix: &lengths {args: [1, 774 1, 1030 4000000, 140003]}
    buffer: *starts
    hint: The array can end in the middle of a thread's four elements.

  - name: The threads share the work
    points: 1
    needs: Finds where each run starts
    matrix: {args: [1012, 1536]}
    metrics: {kernel: startsOfRuns, assert: [global_loads <= 8 * 12, thread_share <= 0.02, block_share <= 0.75]}
    hint: Each thread loads its own four elements, and the scan does the rest.

  - name: Uses CUB's scan
    points: 1
    needs: The threads share the work
    source: {require: {pattern: '\bBlockScan\b', message: Let cub::BlockScan do the scan.}}

  - name: Has no races or memory errors
    points: 2
    needs: Finds where each run starts
    matrix: *lengths
    clean: true
    hint: Guard each load and each store, but not the scan.
