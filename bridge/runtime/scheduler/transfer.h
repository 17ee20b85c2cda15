// The hook of the transfer points that `wrapper/embed/transfers.h` plants in native loops.
//
// This is the one way from the model's native code into specialised code. To the scheduler that is
// like a process's entry: native code has dropped the wake lists and cleared the wait horizon, the
// continuation clears the horizon as it leaves, and the wake lists are dropped here.
#pragma once
#include "fibers.h"

namespace tweto {
namespace {

// The host thread that called sc_start last.
std::atomic<pthread_t> simulating_thread;

// A loop may also run in a method, in another host thread, or on a stack that the model has made.
bool is_in_a_thread(const void* local) {
    if (simulating_thread.load(std::memory_order_relaxed) != pthread_self() || !main_fiber ||
        running_fiber == main_fiber || sc_curr_simcontext != &context() || !current())
        return false;
    const Stack stack = extent_of(Fiber::owner(running_fiber));
    return address_of(local) - address_of(stack.base) < stack.size;
}

// As in `wrapper/embed/loop_state.h`.
enum class Transfer : std::uint8_t { Refused, Finished, HandedBack };

Transfer transfer(Address flag, Address* words, std::uint64_t place) {
    if (!is_in_a_thread(words) || !attendant.at_loop || attendant.is_lent) return Transfer::Refused;
    const Address thread = address_of(static_cast<sc_object*>(current()));
    attend_if_wanted();
    const Address code =
        attendant.at_loop(flag, words, place, thread, address_of(semantics_of(current()).receiver));
    if (!code) return Transfer::Refused;
    struct Leaving {
        ~Leaving() { drop_wake_lists(); }
    } leaving;
    using Continuation = Transfer(Address*, Address, Address, Address, Address, Address, Address);
    const Transfer answer = reinterpret_cast<Continuation*>(code)(
        words, words[0], words[1], words[2], words[3], words[4], words[5]);
    if (answer == Transfer::HandedBack && attendant.at_loop && !attendant.is_lent)
        attendant.at_loop(0, words, 0, thread, 0);
    return answer;
}

} // namespace
} // namespace tweto
