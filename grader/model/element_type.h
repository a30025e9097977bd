#ifndef WARPGRADE_MODEL_ELEMENT_TYPE_H
#define WARPGRADE_MODEL_ELEMENT_TYPE_H

// What the elements of a buffer are.

enum number_class {
    NUMBER_SIGNED,
    NUMBER_UNSIGNED,
    NUMBER_FLOAT,
    NUMBER_BFLOAT,
};

struct element_type {
    enum number_class number_class;
    unsigned size, lanes; // a float4 is 4 lanes of 4 bytes
};

#endif
