// Support for operations whose result the machine decides.
#pragma once

#include "bench.h"

#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <cstring>

using int128_t = __int128;
using uint128_t = unsigned __int128;

// The low bytes of `bits` as a `T`. A `T` of two words has them in both.
template <class T> T as(Word bits) {
    const Word words[] = {bits, bits};
    T value;
    std::memcpy(&value, words, sizeof value);
    return value;
}

union Overlay {
    Word whole;
    uint32_t halves[2];
    int16_t quarters[4];
    float singles[2];
    double real;
};

// Two classes with one layout, which type-based alias analysis tells apart.
struct Header {
    uint32_t tag, length;
};
struct Packet {
    uint32_t kind, size;
};

// Each access is a virtual call, so native code makes all of them, in order.
struct Memory : sc_core::sc_module, virtual sc_core::sc_interface {
    SC_CTOR(Memory) {}

    virtual void store_int16(void* to, Word bits) { store<int16_t>(to, bits); }
    virtual void store_int32(void* to, Word bits) { store<int32_t>(to, bits); }
    virtual void store_int64(void* to, Word bits) { store<int64_t>(to, bits); }
    virtual void store_long_long(void* to, Word bits) { store<long long>(to, bits); }
    virtual void store_float(void* to, Word bits) { store<float>(to, bits); }
    virtual void store_double(void* to, Word bits) { store<double>(to, bits); }
    virtual void store_pointer(void* to, Word bits) { store<char*>(to, bits); }
    virtual void store_header(void* to, Word bits) { static_cast<Header*>(to)->length = bits; }
    virtual void store_packet(void* to, Word bits) { static_cast<Packet*>(to)->size = bits; }

    virtual int16_t load_int16(void* from) { return *static_cast<int16_t*>(from); }
    virtual int32_t load_int32(void* from) { return *static_cast<int32_t*>(from); }
    virtual int64_t load_int64(void* from) { return *static_cast<int64_t*>(from); }
    virtual long long load_long_long(void* from) { return *static_cast<long long*>(from); }
    virtual float load_float(void* from) { return *static_cast<float*>(from); }
    virtual double load_double(void* from) { return *static_cast<double*>(from); }
    virtual char* load_pointer(void* from) { return *static_cast<char**>(from); }
    virtual uint32_t load_header(void* from) { return static_cast<Header*>(from)->length; }
    virtual uint32_t load_packet(void* from) { return static_cast<Packet*>(from)->size; }

private:
    template <class T> static void store(void* to, Word bits) {
        *static_cast<T*>(to) = as<T>(bits);
    }
};

struct Machine : Calculator {
    sc_core::sc_port<Memory> memory{"memory"};
    Memory cells{"cells"};
    Word member_cell = 0;
    // Tweto cannot tell where this points, so only the types could keep its accesses apart.
    void* volatile hidden_cell = &member_cell;

    static constexpr const char* texts[] = {"", "a", "abc", "abd", "abz", "ab\xff", "b"};

    Machine() { memory(cells); }

    // Stores the value at its own width. Widening it would let the native compiler assume a range.
    template <class T> void record(T value) {
        Word* words = result.words + result.size;
        words[0] = words[1] = 0;
        std::memcpy(words, &value, sizeof value);
        result.size += (sizeof value + sizeof(Word) - 1) / sizeof(Word);
    }
};
