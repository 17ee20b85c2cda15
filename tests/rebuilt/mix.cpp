#include "parts.h"

namespace {

struct State {
    unsigned char low;
    unsigned high;
};

[[gnu::noinline]] unsigned stir(State& state, unsigned round) {
    state.high += state.low++;
    return round < 1000 ? state.high : state.high >> 3;
}

} // namespace

unsigned mix(unsigned sum, unsigned round) {
    static State state = {1, 2};
    const char* digits = "0123";
    switch (round & 7) {
    case 1:
        sum += unsigned(round * 1.5);
        break;
    case 4:
        sum += digits[sum & 3];
        break;
    }
    return sum * 33 + stir(state, round);
}
