version: 1
title: A warp takes a vote
order: 32
topic: Threads that work together
build: {provided: harness.h}
run: {harness: warp_vote.cu, args: ["{seed}", 384]}
hints:
  - Put the bounds check into the condition that is voted on, not around the vote.
  - i < n && in[i] > limit never reads in[i] when i is out of range.
checks:
  - name: Marks the elements above the limit
    points: 3
    buffer: {kernel: findAbove, arg: masks, type: unsigned, unwritten: 999}
    hint: An element that equals the limit is not above it. w counts warps across the grid.

  - name: Counts them
    points: 2
    matrix: &lengths {n: [1, 128, 211, 222, 384, 70001]}
    run: &length {args: ["{seed}", "{n}"]}
    buffer: {kernel: findAbove, arg: counts, type: int, unwritten: -999}
    hint: __popc counts the bits of the mask. Lanes past the end must add none.

  - name: Works when the last warp is not full
    points: 1
    needs: Marks the elements above the limit
    matrix: *lengths
    run: *length
    buffer: {kernel: findAbove, arg: masks, type: unsigned, unwritten: 999}
    hint: Lanes with no element take part in the vote, and say no.

  - name: Uses a vote
    points: 2
    needs: Marks the elements above the limit
    metrics: {kernel: findAbove, assert: [votes > 0, global_loads <= 12, shared_stores == 0, atomics == 0, block_share <= 0.75]}
    hint: Each lane loads one element, and __ballot_sync builds the mask.

  - name: Has no races or memory errors
    points: 2
    needs: Marks the elements above the limit
    matrix: *lengths
    run: *length
    clean: true
    hint: A warp that lies wholly past the end has no place in masks or counts.
