// The library's view of the variables in shared.h.
#include "../shared.h"
#include <iostream>

void library_retune() {
    gain += 4;
    Tally<int>::bias *= 3;
}

unsigned library_ticket() {
    local_count += 2;
    return ticket();
}

void library_print() {
    std::cout << "library " << gain << ' ' << Tally<long>::bias << ' ' << local_count << '\n';
}
