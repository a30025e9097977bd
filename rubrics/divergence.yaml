version: 1
title: Keep a warp on one path
order: 38
topic: Speed
build: {provided: harness.h}
run: {harness: divergence.cu, args: [2, 101]}
hints:
  - Let the first four warps of a block take its even elements, and the other four its odd ones.
  - Thread t of the first half takes element 2 * t. Which does thread 128 + t take?
checks:
  - name: Gives each element its own job
    points: 0
    matrix: {rounds: [0, 3, 101]}
    run: {args: [3, "{rounds}"]}
    buffer: {kernel: scramble, arg: data, type: unsigned}
    hint: The job depends on the element's index, not the thread's, and each element is done once.

  - name: No branch diverges
    points: 3
    metrics: {kernel: scramble, assert: divergent_branches == 0}
    hint: All 32 lanes of a warp need even elements, or all need odd ones.

  - name: Each warp does only one job
    points: 4
    needs: No branch diverges
    metrics: {kernel: scramble, assert: [instructions <= 1.4 * solution.instructions, thread_share <= 1.5 / 512]}
    hint: Each thread takes one element. Doing both jobs and picking one result has no branch, but is just as slow.

  - name: Has no races or memory errors
    points: 2
    needs: No branch diverges
    clean: true
    hint: Each element belongs to exactly one thread.

  - name: Is nearly as fast as the solution
    points: 1
    needs: [No branch diverges, Has no races or memory errors]
    run: {args: [1024, 201]}
    speed: {full: 3, zero: 6, by: estimate}
    hint: Keep the value in a variable from its one load to its one store.
