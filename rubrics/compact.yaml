version: 1
title: Keep only some elements
order: 44
topic: Reduce and scan
build: {provided: harness.h}
run: {harness: compact.cu, args: ["{seed}", 1000, both]}
hints:
  - 0 is not positive.
  - The first kept element has the total 1, and belongs in out[0].
checks:
  - name: Marks the positive elements
    points: 3
    run: {args: ["{seed}", 1000, mark]}
    buffer: {kernel: mark, arg: marks, type: int, unwritten: -999}
    hint: The elements that are dropped need a mark too, of 0.

  - name: Keeps them in order
    points: 3
    needs: Marks the positive elements
    matrix: &lengths {n: [1, 193, 1000, 140001]}
    run: &length {args: ["{seed}", "{n}", both]}
    buffer: {kernel: scatter, arg: out, type: int, unwritten: -999}
    hint: Only a kept element is stored, one place before its total.

  - name: Each thread takes one element
    points: 2
    needs: Keeps them in order
    metrics: {assert: [thread_share <= 0.01, global_loads <= 4 * 32]}
    hint: The totals already say where an element goes, so no thread has to count.

  - name: Has no races or memory errors
    points: 2
    needs: Keeps them in order
    matrix: *lengths
    run: *length
    clean: true
    hint: A dropped element shares its total with a kept one, so it must store nothing.
