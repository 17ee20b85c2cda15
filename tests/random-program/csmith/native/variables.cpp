#include "variables.h"

#include <cstring>
#include <sys/time.h>

struct Variables::Variable {
    unsigned char* address;
    std::size_t size;
    bool is_integer;
    unsigned char* initial;
    Variable* next;
};

void Variables::add(const volatile void* address, std::size_t size, bool is_integer) {
    auto* bytes = static_cast<unsigned char*>(const_cast<void*>(address));
    first = new Variable{bytes, size, is_integer, new unsigned char[size], first};
    std::memcpy(first->initial, bytes, size);
}

void Variables::restore() const {
    for (const Variable* variable = first; variable; variable = variable->next)
        std::memcpy(variable->address, variable->initial, variable->size);
}

void Variables::disturb_integers() const {
    for (const Variable* variable = first; variable; variable = variable->next)
        if (variable->is_integer) variable->address[0] ^= 1;
}

void limit_cpu_time() {
    itimerval timer{};
    timer.it_value.tv_usec = 100'000;
    setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}
