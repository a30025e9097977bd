// Make it faster: the pull of every body on every other
//
// Each body of a galaxy is pulled by all the others, so the inner loop runs n * n times, and its
// arithmetic is all that matters. This one computes in double without meaning to, since a constant such
// as 1.5 is a double, and it calls pow, which handles any exponent at great cost. The GPU has an
// instruction for one over the square root of a float, rsqrtf, and its cube is all that the pull needs.
//
// accelerate sets each body's acceleration to the sum, over all bodies, of mass * d / (|d|^2 + 0.01)^1.5,
// where d leads to the other body. A body is x, y, z and its mass w, each from 0 to 1000. Make it faster.
// Both pointers are on the device, and the caller waits. You may replace the kernel, and launch what you
// like.
//
// Keep accelerate's name and parameters. The grader calls it with any n from 1 to 1100, allows for
// rounding, and looks for races and memory errors. The data must stay in device memory. Full marks need
// an estimated time for 768 bodies within 3 times the solution's. To see the estimate:
//
//     warpgrade run --metrics n_body.cu

#include <stdio.h>

__global__ void pull(const float4 *bodies, float3 *accelerations, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    float4 self = bodies[i];
    float3 sum = {0, 0, 0};
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
        float strength = other.w / pow(dx * dx + dy * dy + dz * dz + 0.01, 1.5);
        sum.x += strength * dx;
        sum.y += strength * dy;
        sum.z += strength * dz;
    }
    accelerations[i] = sum;
}

void accelerate(const float4 *bodies, float3 *accelerations, int n)
{
    pull<<<(n + 127) / 128, 128>>>(bodies, accelerations, n);
}

int main()
{
    const int n = 768;
    float4 *bodies;
    float3 *accelerations;
    cudaMallocManaged(&bodies, n * sizeof(float4));
    cudaMallocManaged(&accelerations, n * sizeof(float3));
    for (int i = 0; i < n; i++)
        bodies[i] = make_float4(10 * i, 0, 0, 10000);
    accelerate(bodies, accelerations, n);
    cudaDeviceSynchronize();
    printf("%.0f should be 164\n", accelerations[0].x);
    cudaFree(bodies);
    cudaFree(accelerations);
    return 0;
}
