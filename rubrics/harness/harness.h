// What the course's harnesses share. They only make inputs and launch: the answers come from the
// solution, which runs in a process of its own. A harness is compiled after the student's text, so
// everything here stays inside one namespace.
#pragma once

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <warpgrade.h>

namespace harness {

static unsigned long long random_state;

inline void seed(const char *text)
{
    random_state = strtoull(text, NULL, 10);
}

inline int random_between(int lowest, int highest)
{
    random_state = random_state * 6364136223846793005ull + 1442695040888963407ull;
    return (int)(lowest + (long long)(random_state >> 24) % (1ll + highest - lowest));
}

// Floats are multiples of 1/4, so that their sums are exact in any order.
template <class Element> Element random_element(int lowest, int highest)
{
    return (Element)random_between(lowest, highest);
}

template <> inline float random_element<float>(int lowest, int highest)
{
    return random_between(4 * lowest, 4 * highest) / 4.0f;
}

// The array ends where readable memory does, so that a step past its end is noticed.
template <class Element> Element *fenced_on_host(int elements)
{
    const size_t fence = 1 << 16, bytes = elements * sizeof(Element), room = (bytes / fence + 1) * fence;
    char *pages = (char *)mmap(NULL, room + fence, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + room, fence, PROT_NONE);
    return (Element *)(pages + room - bytes);
}

template <class Element> Element *random_on_host(int elements, int lowest, int highest)
{
    Element *on_host = fenced_on_host<Element>(elements);
    for (int i = 0; i < elements; i++)
        on_host[i] = random_element<Element>(lowest, highest);
    return on_host;
}

// Makes a stretch of the elements add up to 0, which an answer may mistake for having none.
inline void cancel_in_pairs(int *on_host, int elements, int from, int to)
{
    for (int i = from + 1; i < to && i < elements; i += 2)
        on_host[i] = -on_host[i - 1];
}

// The allocation has no slack, so that a step past its end is noticed.
template <class Element> Element *copy_to_device(const Element *on_host, int elements)
{
    Element *on_device;
    cudaMalloc(&on_device, elements * sizeof(Element));
    cudaMemcpy(on_device, on_host, elements * sizeof(Element), cudaMemcpyHostToDevice);
    return on_device;
}

template <class Element> Element *random_on_device(int elements, int lowest, int highest)
{
    return copy_to_device(random_on_host<Element>(elements, lowest, highest), elements);
}

// Values that the host never held. Floats use all of their digits.
template <class Element> Element *secret_on_device(int elements, double lowest, double highest)
{
    Element *on_device;
    cudaMalloc(&on_device, elements * sizeof(Element));
    warpgrade_input(on_device, elements, lowest, highest);
    return on_device;
}

// Puts a value that an answer may treat specially, such as 0, among secret ones.
template <class Element> void plant(Element *on_device, int count, double value)
{
    Element *on_host = fenced_on_host<Element>(count);
    for (int i = 0; i < count; i++)
        on_host[i] = (Element)value;
    cudaMemcpy(on_device, on_host, count * sizeof(Element), cudaMemcpyHostToDevice);
}

template <class Element> Element *filled_on_device(int elements, int filling)
{
    return random_on_device<Element>(elements, filling, filling);
}

// An output that starts as -999, which a rubric names as `unwritten`.
template <class Element> Element *unwritten_on_device(int elements)
{
    return filled_on_device<Element>(elements, -999);
}

inline int blocks_for(int elements, int per_block)
{
    return (elements + per_block - 1) / per_block;
}

} // namespace harness
