#include "exclusive.h"
#include <algorithm>

namespace tweto::models {

Exclusive::Exclusive(tlm_utils::tlm_quantumkeeper& keeper, bool has_atomics) : keeper(keeper) {
    if (!has_atomics) return;
    cores.push_back(this);
    if (cores.size() > 1) has_peers = cores.front()->has_peers = true;
}

Exclusive::~Exclusive() { cores.erase(std::remove(cores.begin(), cores.end(), this), cores.end()); }

void Exclusive::queue(const Claim& claim) {
    current = claim;
    if (!must_wait()) return;
    keeper.sync();
    is_waiting = true;
    while (must_wait()) sc_core::wait(released);
    is_waiting = false;
    keeper.reset();
}

bool Exclusive::must_wait() const {
    return std::any_of(cores.begin(), cores.end(), [&](const Exclusive* core) {
        const std::optional<Claim>& other = core->current;
        return other && other->ticket < current->ticket &&
               (other->is_atomic || current->is_atomic) &&
               current->overlaps(other->address, other->length);
    });
}

void Exclusive::tell_peers(bool has_written) {
    for (Exclusive* core : cores) {
        if (core == this) continue;
        if (has_written && core->reservation && current->overlaps(core->reservation->address, 4))
            core->reservation.reset();
        if (core->is_waiting) core->released.notify();
    }
    current.reset();
}

} // namespace tweto::models
