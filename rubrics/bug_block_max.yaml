version: 1
title: Find the bug in a reduction
order: 30
topic: Threads that work together
build: {provided: harness.h}
run: {harness: bug_block_max.cu, args: ["{seed}", 700, 1, 2147483647]}
hints:
  - With n = 300, which slots of the second block's array does no thread write?
  - Which int never wins a comparison with max? limits.h has a name for it.
checks:
  - name: Finds the maximum of a full block
    points: 0
    run: {args: ["{seed}", 1024, -99999, 99999]}
    buffer: &maxima {kernel: blockMax, arg: maxima, type: int, unwritten: -999}
    hint: This worked before. The tree itself is sound.

  - name: Keeps the tree
    points: 0
    run: {args: ["{seed}", 1024, -99999, 99999]}
    metrics: {kernel: blockMax, assert: thread_accesses <= 80}
    hint: One thread that loops over the block reads no empty slot, but it wastes the other 255.

  - name: Reads only what it has written
    points: 4
    clean: true
    hint: The threads past the end of the array leave their slots as they found them.

  - name: Works when the last block is not full
    points: 2
    needs: Reads only what it has written
    buffer: *maxima
    hint: The slots with no element must never win.

  - name: Works for negative numbers
    points: 4
    needs: Works when the last block is not full
    matrix: {n: [1, 257, 700], highest: [-2147483648, -2147000000, 2147483647]}
    run: {args: ["{seed}", "{n}", -2147483648, "{highest}"]}
    buffer: *maxima
    hint: 0 is larger than every negative number, and even -1000000 is larger than most.
