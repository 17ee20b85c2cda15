// A function, method or constant has the same address inside a process as during elaboration,
// and functions with identical bodies keep different addresses.
#include <systemc>
#include <iostream>
#include <map>
using namespace sc_core;

using Handler = unsigned (*)(unsigned);
static unsigned first(unsigned x) { return x + 1; }
static unsigned twin(unsigned x) { return x + 1; }
inline unsigned doubler(unsigned x) { return x * 2; }
template <unsigned N> unsigned shifter(unsigned x) { return x << N; }
static const unsigned sentinel[2] = {1, 2};

struct Dispatcher : sc_module {
    Handler handler = first;
    void (Dispatcher::*entry)() = &Dispatcher::run;
    const unsigned* table = sentinel;
    std::map<Handler, unsigned> weights{{first, 1}, {twin, 20}, {doubler, 300}, {shifter<3>, 4000}};
    SC_CTOR(Dispatcher) { SC_THREAD(run); }
    void run() {
        for (unsigned i = 1, hash = 0; i <= 200000; ++i) {
            if (i == 100123) handler = twin;
            if (i == 190456) handler = shifter<3>;
            hash = hash * 31 + handler(i) + weights[handler] + weights[doubler];
            if (i % 1000 == 0) wait(1, SC_US);
            if (i % 50000 == 0)
                std::cout << hash << " first " << (handler == first) << " twin "
                          << (handler == twin) << " entry " << (entry == &Dispatcher::run)
                          << " table " << (table == sentinel) << '\n';
        }
    }
};

int sc_main(int, char*[]) {
    Dispatcher d("d");
    sc_start();
    std::cout << "shifter " << (d.handler == shifter<3>) << " keys " << d.weights.size() << '\n';
    return 0;
}
