// What a seed's network is made of. Each seed leaves many features out, because a scheduler takes
// its fast paths only when they are absent.
#pragma once

#include "dice.h"

#include <vector>

// The seed modulo their number, so that any six seeds in a row have them all.
enum class Shape { sparse, mixed, clocked, fifos, sparse_mixed, events, count };

// What an actor does when it runs.
enum class Action {
    notify_timed,
    notify_delta,
    notify_now,
    cancel,
    ask_pending,
    pause,
    spawn,
    control,
    // The rest need channels.
    write,
    drive_reset,
    fifo,
    mutex,
    semaphore,
    event_queue,
    peq_with_get,
    peq_with_callback,
    update,
    async_update,
    count
};

// How an actor ends its activation.
enum class Wait {
    timed,
    event_or_timeout,
    any_or_timeout,
    all_or_timeout,
    own_event,
    zero,
    // The rest may never return.
    event,
    any,
    all,
    kept_list,
    sensitivity,
    // The rest are for threads.
    cycles,
    join,
    fifo_read,
    fifo_write,
    lock,
    acquire,
    count
};

enum class Ending { stop, stop_immediately, pause, starve, count };

struct Mix {
    Mix(unsigned seed, Dice& dice);

    bool is_sparse() const { return shape == Shape::sparse || shape == Shape::sparse_mixed; }
    bool has(Action action) const;

    Shape shape;
    Ending ending;
    unsigned actors = 0, clocks = 0, cells = 0, pipelines = 0;
    bool has_channels = false, is_traced, has_stage_callbacks, is_sliced;
    // A choice appears as often as its weight.
    std::vector<Action> actions;
    std::vector<Wait> waits;
};
