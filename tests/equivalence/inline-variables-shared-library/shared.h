#pragma once

inline unsigned gain = 3;
__attribute__((visibility("hidden"))) inline unsigned local_count = 0;

template <class T> struct Tally {
    static unsigned bias;
};
template <class T> unsigned Tally<T>::bias = 10;

inline unsigned ticket() {
    static unsigned next = 0;
    return ++next;
}

void library_retune();
unsigned library_ticket();
void library_print();
