version: 1
title: Merge two sorted arrays
order: 46
topic: Patterns
submit: merge.cu
build: {provided: [Makefile, main.cpp, merge.h], command: make, program: merge}
run: {args: ["{seed}", 1100, 948, 0, 2000000]}
hints:
  - Let thread i take a[i] if i < na, and b[i - na] otherwise.
  - For a key of a, count the keys of b that are smaller. For a key of b, count those of a that are smaller or equal.
checks:
  - name: Merges two arrays
    points: 3
    buffer: &out {kernel: merge, arg: out, type: int, unwritten: -999}
    hint: A key's place is its index in its own array plus its count in the other.

  - name: Works with equal keys and empty arrays
    points: 3
    needs: Merges two arrays
    matrix: &shapes
      - {na: 300, nb: 411, lowest: -200, step: 2}
      - {na: 40, nb: 9, lowest: 2147483647, step: 0}
      - {na: 70000, nb: 66000, lowest: -9999, step: 3}
      - {na: 0, nb: 100, lowest: 0, step: 9}
      - {na: 97, nb: 0, lowest: 0, step: 9}
    run: &shape {args: ["{seed}", "{na}", "{nb}", "{lowest}", "{step}"]}
    buffer: *out
    hint: Of two equal keys, always let the same array's go first.

  - name: Each thread searches for one key
    points: 2
    needs: Merges two arrays
    matrix: {step: [2000000, 0]}
    run: {args: ["{seed}", 1100, 948, 0, "{step}"]}
    metrics: {kernel: merge, assert: [global_loads <= 40 * 64, thread_share <= 0.01]}
    hint: Halve the range at each step, rather than walking along it.

  - name: Has no races or memory errors
    points: 2
    needs: Works with equal keys and empty arrays
    matrix: *shapes
    run: *shape
    clean: true
    hint: A key may be larger than all of the other array, so a search can end one past its last element.
