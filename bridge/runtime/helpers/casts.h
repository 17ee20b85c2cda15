// Remembers the answers of dynamic_cast.
//
// An answer depends only on the two types and the operand's vtable, which is tied to one class, to
// one place in it and to one stage of its construction. Only specialised code comes here, and that
// never runs in two host threads at once.
#pragma once
#include "../frozen.h"
#include "../known_images.h"

namespace tweto::real {
void* cast(const void* object, const void* from, const void* to, std::ptrdiff_t hint) noexcept
    asm("__dynamic_cast");
}

namespace tweto {
namespace {

struct Answer {
    Address vtable, from, to;
    std::ptrdiff_t distance;
};

// No base lies one byte from a vptr.
constexpr std::ptrdiff_t CAST_FAILS = 1;
constexpr std::size_t ANSWERS = 1024;
[[gnu::used]] Answer answers[ANSWERS];

TWETO_INLINE Address vtable_of(const void* object) { return *static_cast<const Address*>(object); }

TWETO_INLINE Answer& place_of_answer(Address vtable, const void* to) {
    return answers[(vtable ^ address_of(to)) / sizeof(Address) % ANSWERS];
}

// A library that comes later may be replaced by another at the same address.
bool is_lasting(Address address) {
    for (const KnownImage* image = known_images; image && image->end; ++image)
        if (image->start <= address && address < image->end) return true;
    return false;
}

[[gnu::noinline]] void* cast_and_remember(const void* object, const void* from, const void* to,
                                          std::ptrdiff_t hint) noexcept {
    void* result = real::cast(object, from, to, hint);
    const Answer answer{vtable_of(object), address_of(from), address_of(to),
                        result ? std::ptrdiff_t(address_of(result) - address_of(object))
                               : CAST_FAILS};
    if (is_lasting(answer.vtable) && is_lasting(answer.from) && is_lasting(answer.to))
        place_of_answer(answer.vtable, to) = answer;
    return result;
}

void* cast_from_memory(const void* object, const void* from, const void* to,
                       std::ptrdiff_t hint) noexcept {
    const Answer& answer = place_of_answer(vtable_of(object), to);
    if (TWETO_RARELY(answer.vtable != vtable_of(object)) ||
        TWETO_RARELY(answer.to != address_of(to)) || TWETO_RARELY(answer.from != address_of(from)))
        return cast_and_remember(object, from, to, hint);
    if (answer.distance == CAST_FAILS) return nullptr;
    return const_cast<char*>(static_cast<const char*>(object)) + answer.distance;
}

} // namespace
} // namespace tweto
