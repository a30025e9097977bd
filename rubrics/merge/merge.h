#pragma once

// All three arrays are on the device. The caller waits for the kernel.
void mergeOnGpu(const int *a, int na, const int *b, int nb, int *out);
