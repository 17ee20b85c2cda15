#include "actions.h"

#include "channels.h"
#include "network.h"

namespace {

void use_channel(Channels& channels, Action action, Dice& dice, const Actor* self) {
    unsigned value = dice.below(100);
    sc_time delay = dice.one_in(4) ? SC_ZERO_TIME : dice.delay();
    bool is_immediate = self && dice.one_in(5);
    bool is_spawned = self && self->is_spawned();
    auto& payload = dice.pick(channels.payloads);
    switch (action) {
    case Action::write:
        Journal::note("write", value);
        return dice.pick(channels.wires)
            ->write(value, self ? Writer(self->number) : main_writer, is_spawned);
    case Action::drive_reset:
        Journal::note("drive-reset", value < 20);
        return dice.pick(channels.resets).write(value < 20);
    case Action::fifo:
        if (int taken = -1; dice.one_in(2)) {
            channels.fifo.nb_read(taken);
            return Journal::note("nb-read", taken);
        }
        return Journal::note("nb-write", channels.fifo.nb_write(value));
    case Action::mutex:
        if (!self || is_spawned) return;
        if (dice.one_in(3)) return Journal::note("trylock", channels.mutex.trylock());
        return Journal::note("unlock", channels.mutex.unlock());
    case Action::semaphore:
        if (!self || dice.one_in(2)) return Journal::note("trywait", channels.semaphore.trywait());
        return Journal::note("post", channels.semaphore.post());
    case Action::event_queue:
        Journal::note("event-queue", value);
        return value < 5 ? channels.queue.cancel_all() : channels.queue.notify(delay);
    case Action::peq_with_get:
        if (dice.one_in(2)) {
            auto* due = channels.peq_with_get.get_next_transaction();
            return Journal::note("peq-get", due ? int(due->get_address()) : -1);
        }
        Journal::note("peq-put", payload.get_address());
        if (is_immediate) return channels.peq_with_get.notify(payload);
        return channels.peq_with_get.notify(payload, delay);
    case Action::peq_with_callback:
        Journal::note("peq-callback", payload.get_address());
        if (is_immediate) return channels.peq_with_callback.notify(payload, tlm::BEGIN_REQ);
        return channels.peq_with_callback.notify(payload, tlm::BEGIN_REQ, delay);
    default:
        Journal::note(action == Action::update ? "request-update" : "async-update", value);
        return dice.pick(channels.accumulators).add(value, action == Action::async_update);
    }
}

} // namespace

void act(Network& network, Dice& dice, const Actor* self) {
    Action action = dice.pick(network.mix.actions);
    if (network.journal.is_crowded()) action = Action::notify_timed;
    unsigned index = dice.below(std::size(network.events));
    sc_event& event = network.events[index];
    switch (action) {
    case Action::notify_timed:
        Journal::note("notify-timed", index);
        return event.notify(dice.delay() * (network.mix.is_sparse() && !dice.one_in(4) ? 25 : 1));
    case Action::notify_now:
        if (!self) return;
        Journal::note("notify-now", index);
        return event.notify();
    case Action::notify_delta:
        Journal::note("notify-delta", index);
        return event.notify(SC_ZERO_TIME);
    case Action::cancel:
        Journal::note("cancel", index);
        return event.cancel();
    case Action::ask_pending:
        return ask_pending();
    case Action::pause:
        if (!self || !dice.one_in(4)) return;
        Journal::note("pause");
        return sc_pause();
    case Action::spawn:
        spawn(network, dice, dice.one_in(2) ? Actor::Kind::thread : Actor::Kind::method);
        return;
    case Action::control:
        return control(network, dice, self);
    default:
        return use_channel(*network.channels, action, dice, self);
    }
}

// Asking drops cancelled notifications from the kernel's heap, so it can change later ties.
void ask_pending() {
    Journal::note("pending-now", sc_pending_activity_at_current_time());
    Journal::note("pending-later", sc_pending_activity_at_future_time());
    Journal::note("pending", sc_pending_activity());
    Journal::note("pending-in", sc_time_to_pending_activity().value());
}
