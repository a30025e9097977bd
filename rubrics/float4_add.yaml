version: 1
title: Four floats at a time
order: 9
topic: Arrays and grids
build: {provided: harness.h}
run: {harness: float4_add.cu, args: ["{seed}", 1024]}
hints:
  - There are n / 4 whole groups. The thread after the last of them can take what is left.
  - A float4 has no + operator. Add the members, and join the sums with make_float4.
checks:
  - name: Adds whole groups of four
    points: 2
    buffer: {kernel: addFloat4, arg: c, type: float, unwritten: -999}
    hint: Thread i takes elements 4 * i to 4 * i + 3.

  - name: Loads and stores 16 bytes at a time
    points: 3
    needs: Adds whole groups of four
    matrix: [{n: 1024, spare: 0}, {n: 1025, spare: 4}]
    run: {args: ["{seed}", "{n}"]}
    metrics:
      kernel: addFloat4
      assert: [global_loads <= 16 + 2 * spare, global_stores <= 8 + spare, thread_share <= 1.9 / 256]
    hint: Copy each float4 into a variable before you use its members, and store the result whole.

  - name: Adds the elements that are left over
    points: 2
    needs: Adds whole groups of four
    matrix: {n: [1, 3, 383, 385, 514, 1003, 300002]}
    run: {args: ["{seed}", "{n}"]}
    buffer: {kernel: addFloat4, arg: c, type: float, unwritten: -999}
    hint: The last n % 4 elements belong to no whole group.

  - name: Stores each element once
    points: 1
    needs: Adds the elements that are left over
    run: {args: ["{seed}", 1003]}
    metrics: {kernel: addFloat4, assert: writers_per_element == 1}
    hint: Of the spare threads, only as many as are needed should take what is left over.

  - name: Stays inside the arrays
    points: 2
    needs: Adds whole groups of four
    matrix: {n: [1, 1003, 1024]}
    run: {args: ["{seed}", "{n}"]}
    clean: true
    hint: Use a float4 only where all four of its elements are below n.
