version: 1
title: Sort one bit at a time
order: 47
topic: Patterns
build: {provided: harness.h}
run: {harness: radix_sort.cu, args: ["{seed}", 2]}
hints:
  - A key whose bit is 0 goes to its thread's number, less the ones before it.
  - A key whose bit is 1 goes after all the zeros, and after the ones before it.
checks:
  - name: Splits the keys by one bit
    points: 3
    run: {args: ["{seed}", 1]}
    buffer: &keys {kernel: radixSort, arg: keys, type: unsigned}
    hint: The zeros come first, and each kind keeps its order.

  - name: Sorts by any number of bits
    points: 3
    needs: Splits the keys by one bit
    matrix: {bits: [2, 11, 32]}
    run: {args: ["{seed}", "{bits}"]}
    buffer: *keys
    hint: Start with the lowest bit, and let each pass work on the order that the last one left.

  - name: Works by passes, with a thread for each key
    points: 2
    needs: Sorts by any number of bits
    matrix: {bits: [2, 5]}
    run: {args: ["{seed}", "{bits}"]}
    metrics: {kernel: radixSort, assert: instructions <= 3 * solution.instructions}
    hint: No thread should look at all the other keys. countOnes says all that it needs.

  - name: Has no races or memory errors
    points: 2
    needs: Sorts by any number of bits
    clean: true
    hint: Wait between storing a key in shared memory and taking the next one out.
