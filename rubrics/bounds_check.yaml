version: 1
title: One thread too many
order: 15
topic: Arrays and grids
hints:
  - The elements are numbered 0 to 14, so the thread whose global index is 15 has none.
  - Put the printf under an if that compares the global index with n.
checks:
  - name: Launches 4 blocks of 4 threads
    points: 2
    launch: {kernel: visit, grid: 4, block: 4, count: 1}
    hint: 15 / 4 rounds down to 3 blocks, which have only 12 threads.

  - name: Visits each of the 15 elements, and no more
    points: 5
    output:
      from: device
      each: {i: 0..14}
      line: "element {i} goes to thread {i % 4} of block {i / 4}"
      printed_by: global_thread == i
    hint: The test is i < n, not i <= n.

  - name: Works with more threads to spare
    points: 2
    needs: Visits each of the 15 elements, and no more
    run: {kernel: visit, grid: 5, block: 6}
    output: {from: device, same_as: solution}
    hint: Every index from n up is out of range, not only n itself.

  - name: Works for other numbers of elements
    points: 1
    needs: Works with more threads to spare
    matrix: [{n: 1, blocks: 1, size: 4}, {n: 16, blocks: 4, size: 4}, {n: 300, blocks: 5, size: 96}]
    run: {harness: bounds_check.cu, args: ["{n}", "{blocks}", "{size}"]}
    output:
      from: device
      each: {i: 0..n - 1}
      line: "element {i} goes to thread {i % size} of block {i / size}"
      printed_by: global_thread == i
    hint: Compare the index with the parameter n, not with 15.
