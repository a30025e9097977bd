version: 1
title: Numbers that every thread reads
order: 25
topic: Memory
build: {provided: harness.h}
run: {harness: constant_memory.cu, args: ["{seed}", 500]}
hints:
  - The declaration goes outside every function. Give cudaMemcpyToSymbol the array itself, with no &.
  - Start from c[4]. Then, for each lower coefficient, multiply by x and add it.
checks:
  - name: Evaluates the polynomial
    points: 4
    buffer: &y {kernel: polynomial, arg: y, type: float, tolerance: {abs: 0.01, rel: 1e-4}, unwritten: -999}
    hint: c[0] is the constant term. cudaMemcpyToSymbol counts bytes, not floats.

  - name: Reads the coefficients from constant memory
    points: 3
    needs: Evaluates the polynomial
    metrics: {kernel: polynomial, assert: [constant_loads > 0, global_loads <= 16, thread_share <= 2.0 / 500]}
    hint: Declare the array __constant__, not __device__, and keep x[i] in a variable.

  - name: Takes new coefficients
    points: 2
    needs: Evaluates the polynomial
    matrix: {changed: [0, 1, 2, 3, 4]}
    run: {args: ["{seed}", 70, "{changed}"]}
    buffer: *y
    hint: Copy on every call of setCoefficients.

  - name: Makes no memory errors
    points: 1
    needs: Evaluates the polynomial
    clean: true
    hint: The last block has threads to spare.
