version: 1
title: Find the bug in a breadth-first search
order: 50
topic: Patterns
build: {provided: harness.h}
run: {harness: bug_frontier.cu, args: ["{seed}", 900, 250]}
hints:
  - Two threads can both see -1 before either of them has stored the level.
  - Of the threads that call atomicCAS on one vertex, exactly one gets -1 back.
checks:
  - name: Keeps a thread for each vertex of the frontier
    points: 0
    metrics: {kernel: expand, assert: [thread_share <= 0.05, instructions <= 5 * solution.instructions, block_share <= 0.75]}
    hint: One thread that takes the whole frontier has no race, but it wastes the GPU.

  # A condition, because a racing kernel can be lucky.
  - name: Has no races or memory errors
    points: 0
    clean: true
    hint: Testing a vertex and claiming it must be one step.

  - name: Gives the new vertices their level
    points: 4
    buffer: {kernel: expand, arg: levels, type: int}
    hint: A vertex that was visited before keeps its level.

  - name: Lists each new vertex once
    points: 6
    needs: Gives the new vertices their level
    matrix: [{vertices: 900, listed: 250, hub: 0}, {vertices: 9, listed: 1, hub: 30}, {vertices: 70000, listed: 9001, hub: 3000}]
    run: {args: ["{seed}", "{vertices}", "{listed}", "{hub}"]}
    buffer: {kernel: expand, arg: next, type: int, order: sorted}
    hint: Only the thread that changed a vertex's level appends it.
