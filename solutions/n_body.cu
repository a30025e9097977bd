// Make it faster: the pull of every body on every other

#include <stdio.h>

// harmless (one block does everything): 768 bodies leave most SMs idle in any case, so it stays within the margin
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
        float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
        float strength = other.w * inverse * inverse * inverse;
        sum.x += strength * dx;
        sum.y += strength * dy;
        sum.z += strength * dz;
    }
    accelerations[i] = sum;
}

void accelerate(const float4 *bodies, float3 *accelerations, int n)
{
    // harmless (one block more): the kernel's guard idles the extra threads
    // harmless (one thread more): the kernel's guard idles the extra threads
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
