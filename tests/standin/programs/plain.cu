// A module with no variable.

extern "C" __global__ void count_one(unsigned* word) { ++*word; }
