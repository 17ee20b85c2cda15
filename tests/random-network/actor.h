// A process that acts and waits at random.
#pragma once

#include "journal.h"

#include <memory>

struct Network;

// What throw_it throws.
struct Poke {};

class Actor {
public:
    enum class Kind { thread, method, cthread };

    Actor(Network& network, unsigned number, Kind kind, Dice dice);

    void run_thread();
    void run_method();

    // The first actor keeps the network alive: it always wakes again, and nothing controls it.
    bool is_pacemaker() const { return number == 0; }
    bool is_spawned() const;

    const unsigned number;
    const Kind kind;
    sc_process_handle handle;
    bool has_started = false;

private:
    bool is_timer() const;
    bool take_turn(const char* reason);
    Wait choose_wait();
    sc_time delay();
    template <class Suspend> void wait_for(Wait choice, Suspend suspend);
    void block(Wait choice);

    Network& network;
    Dice dice;
    unsigned turns_left;
    std::unique_ptr<sc_event> own_event;
};
