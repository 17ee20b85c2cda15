#include "actions.h"
#include "network.h"

namespace {

constexpr unsigned most_alive = 6;

// Also drops the handles of ended processes, so that the kernel frees them.
unsigned count_alive(Network& network) {
    unsigned alive = 0;
    for (Actor& actor : network.actors) {
        if (!actor.is_spawned() || !actor.handle.valid()) continue;
        if (actor.handle.terminated())
            actor.handle = sc_process_handle();
        else
            ++alive;
    }
    return alive;
}

} // namespace

Actor* spawn(Network& network, Dice& dice, Actor::Kind kind) {
    if (count_alive(network) >= most_alive) return nullptr;
    Actor& actor = network.add_actor(kind, dice);
    bool is_method = kind == Actor::Kind::method;
    Journal::note(is_method ? "spawn-method" : "spawn-thread", actor.number);
    sc_spawn_options options;
    if (is_method) options.spawn_method();
    for (unsigned count = dice.between(1, 2); count > 0; --count)
        options.set_sensitivity(&network.event(dice));
    if (dice.one_in(4)) options.dont_initialize();
    auto body = [&actor, is_method] { is_method ? actor.run_method() : actor.run_thread(); };
    actor.handle = sc_spawn(body, ("spawned_" + std::to_string(actor.number)).c_str(), &options);
    return &actor;
}

void spawn_and_join(Network& network, Dice& dice) {
    Actor* first = spawn(network, dice, Actor::Kind::thread);
    if (!first) return wait(dice.delay());
    Actor* second = spawn(network, dice, Actor::Kind::thread);
    if (!second) return wait(first->handle.terminated_event());
    sc_join& join = network.joins.emplace_back();
    join.add_process(first->handle);
    join.add_process(second->handle);
    join.wait();
}
