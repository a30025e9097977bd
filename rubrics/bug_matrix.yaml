version: 1
title: Find the bug in a matrix kernel
order: 23
topic: Memory
build: {provided: harness.h}
run: {harness: bug_matrix.cu, args: ["{seed}", "{rows}", "{columns}"]}
hints:
  - main should print 11 to 15, 21 to 25 and 31 to 35. Which elements were never touched?
  - To get from one row to the next, how many elements do you step over?
checks:
  - name: Keeps a thread for each element
    points: 0
    matrix: {rows: [11], columns: [37]}
    metrics: {kernel: addToRows, assert: thread_accesses <= 8}
    hint: The kernel needs no loop. Both mistakes are in how it finds and tests its element.

  - name: Works on a wide matrix
    points: 4
    matrix: {rows: [11], columns: [37]}
    buffer: {kernel: addToRows, arg: matrix, type: int, width: 37}
    hint: Look at every use of rows and columns, in the test as well as in the index.

  - name: Works on a tall matrix
    points: 4
    matrix: {rows: [37, 4099], columns: [19]}
    buffer: {kernel: addToRows, arg: matrix, type: int, width: 19}
    hint: A row is as long as the matrix has columns.

  - name: Stays inside the matrix
    points: 2
    needs: [Works on a wide matrix, Works on a tall matrix]
    matrix: [{rows: 11, columns: 37}, {rows: 37, columns: 19}]
    clean: true
    hint: The row and the column each have a limit of their own.
