#include "actor.h"

#include "actions.h"
#include "channels.h"
#include "network.h"

#include <limits>

Actor::Actor(Network& network, unsigned number, Kind kind, Dice dice)
    : number(number), kind(kind), network(network), dice(dice),
      turns_left(std::numeric_limits<unsigned>::max()) {
    if (is_spawned())
        turns_left = this->dice.between(1, 6);
    else if (!is_pacemaker() && this->dice.one_in(6))
        turns_left = this->dice.between(1, 100);
}

bool Actor::is_spawned() const { return number >= network.mix.actors; }

// In a sparse network the pacemaker is busy, and the others seldom wake.
bool Actor::is_timer() const { return network.mix.is_sparse() && !is_pacemaker(); }

void Actor::run_thread() {
    for (const char* reason = "started";;) {
        try {
            if (!take_turn(reason)) return;
            block(choose_wait());
            reason = "woke";
        } catch (const Poke&) {
            reason = "poked";
        } catch (const sc_unwind_exception& unwind) {
            network.journal.activation(unwind.is_reset() ? "unwound-by-reset" : "unwound-by-kill");
            throw;
        }
    }
}

void Actor::run_method() {
    if (!take_turn("called")) return sc_get_current_process_handle().kill();
    // Only the last next_trigger counts.
    for (int count = dice.one_in(8) ? 2 : 1; count > 0; --count)
        wait_for(choose_wait(), [](const auto&... trigger) { next_trigger(trigger...); });
}

// Returns whether the process goes on.
bool Actor::take_turn(const char* reason) {
    network.journal.activation(reason);
    Journal::note("timed-out", timed_out());
    network.observe();
    ++network.turns;
    has_started = true;
    // An asynchronous reset calls a method in the update phase, where little is allowed.
    if (!sc_get_curr_simcontext()->evaluation_phase()) return true;
    if (network.journal.is_finished() || turns_left == 0) {
        Journal::note("end");
        return false;
    }
    --turns_left;
    bool is_busy = network.mix.is_sparse() && is_pacemaker();
    for (unsigned count = is_busy ? dice.one_in(20) : dice.below(4); count > 0; --count)
        act(network, dice, this);
    return true;
}

Wait Actor::choose_wait() {
    Wait choice = dice.pick(network.mix.waits);
    if (kind == Kind::cthread) return dice.one_in(3) ? Wait::cycles : Wait::sensitivity;
    if (network.journal.is_crowded()) return Wait::timed;
    if (is_pacemaker()) {
        bool is_plain = choice > Wait::zero || (network.mix.is_sparse() && !dice.one_in(20));
        return is_plain ? Wait::timed : choice;
    }
    if (kind == Kind::method && choice >= Wait::cycles) return Wait::sensitivity;
    // A mutex knows its owner by address, and an ended process's is used again.
    return is_spawned() && choice == Wait::lock ? Wait::timed : choice;
}

sc_time Actor::delay() {
    if (!is_timer()) return dice.delay();
    // Timers meet on a coarse grid, where the pacemaker often lands too.
    sc_time grid = nanoseconds(50);
    return grid * dice.between(1, 4) - sc_time_stamp() % grid;
}

// `suspend` is wait or next_trigger, which take the same arguments.
template <class Suspend> void Actor::wait_for(Wait choice, Suspend suspend) {
    Journal::note(kind == Kind::method ? "next-trigger" : "wait", int(choice));
    const sc_event& first = network.event(dice);
    const sc_event& second = network.event(dice);
    sc_time time = delay();
    sc_time timeout = dice.one_in(10) ? SC_ZERO_TIME : time;
    switch (choice) {
    case Wait::timed:
        return dice.one_in(4) ? suspend(time / nanoseconds(1), SC_NS) : suspend(time);
    case Wait::event_or_timeout:
        return suspend(timeout, first);
    case Wait::any_or_timeout:
        return suspend(timeout, first | second);
    case Wait::all_or_timeout:
        return suspend(timeout, first & second);
    case Wait::own_event:
        // The last one may be destroyed with its notification pending, but with nobody waiting.
        if (kind == Kind::method) next_trigger();
        own_event = std::make_unique<sc_event>();
        own_event->notify(dice.one_in(4) ? SC_ZERO_TIME : delay());
        return suspend(timeout, *own_event);
    case Wait::zero:
        return suspend(SC_ZERO_TIME);
    case Wait::event:
        return suspend(first);
    case Wait::any:
        return suspend(first | second);
    case Wait::all:
        return suspend(first & second);
    case Wait::kept_list:
        return dice.one_in(2) ? suspend(network.kept_any) : suspend(network.kept_all);
    default:
        return suspend();
    }
}

void Actor::block(Wait choice) {
    if (choice < Wait::cycles)
        return wait_for(choice, [](const auto&... trigger) { wait(trigger...); });
    Journal::note("wait", int(choice));
    Channels* channels = network.channels;
    switch (choice) {
    case Wait::cycles:
        return wait(int(dice.between(1, 3)));
    case Wait::join:
        return spawn_and_join(network, dice);
    case Wait::fifo_read:
        return Journal::note("read", channels->fifo.read());
    case Wait::fifo_write:
        return channels->fifo.write(dice.below(100));
    case Wait::lock:
        channels->mutex.lock();
        network.journal.activation("locked");
        wait(delay());
        return Journal::note("unlock", channels->mutex.unlock());
    default:
        channels->semaphore.wait();
        network.journal.activation("acquired");
        wait(delay());
        return Journal::note("post", channels->semaphore.post());
    }
}
