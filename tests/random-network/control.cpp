#include "actions.h"
#include "network.h"

namespace {

// A reset or a throw runs its victim at once, who must not in turn control the interrupted caller.
class Exclusion {
public:
    explicit Exclusion(bool& flag) : flag(flag) { flag = true; }
    ~Exclusion() { flag = false; }

private:
    bool& flag;
};

} // namespace

void control(Network& network, Dice& dice, const Actor* self) {
    if (network.is_in_process_control) return;
    Exclusion exclusion(network.is_in_process_control);
    // Of the spawned actors, only the latest are likely to be alive.
    unsigned count = network.actors.size();
    Actor& victim =
        network.actors[dice.one_in(3) ? count - 1 - dice.below(3) : dice.below(network.mix.actors)];
    sc_process_handle handle = victim.handle;
    if (victim.is_pacemaker() || !handle.valid() || handle.terminated()) return;
    auto note = [&](const char* what) { Journal::note(what, victim.number); };
    auto descendants = dice.one_in(4) ? SC_INCLUDE_DESCENDANTS : SC_NO_DESCENDANTS;

    // Undoing is likelier than doing, so that most processes can run.
    switch (dice.below(14)) {
    case 0:
        note("suspend");
        // A thread that suspends itself stays inside this call while the others go on.
        network.is_in_process_control = false;
        // If that is one of the descendants, the kernel's copy of their list goes stale meanwhile.
        return handle.suspend(self && self->is_spawned() ? SC_NO_DESCENDANTS : descendants);
    case 1:
        note("disable");
        return handle.disable(descendants);
    case 2:
        note("sync-reset-on");
        return handle.sync_reset_on(descendants);
    case 3:
        if (!victim.is_spawned() && !dice.one_in(10)) return;
        // The kernel crashes if sc_main kills a thread. And a thread that is killed before its
        // first turn takes it anyway, and may later be woken after it is freed.
        if (victim.kind != Actor::Kind::method && !(self && victim.has_started)) return;
        note("kill");
        return handle.kill();
    case 4:
        if (!self) return;
        note("reset");
        return handle.reset();
    case 5:
        if (!self || victim.kind == Actor::Kind::method) return;
        note("throw-it");
        return handle.throw_it(Poke());
    case 6:
    case 7:
    case 8:
        note("resume");
        return handle.resume(descendants);
    case 9:
    case 10:
    case 11:
        note("enable");
        return handle.enable(descendants);
    default:
        note("sync-reset-off");
        return handle.sync_reset_off(descendants);
    }
}
