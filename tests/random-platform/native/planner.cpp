// Plans one change at a time. Most are undone, so that watched code runs again and meets the next.
#include "../changes.h"
#include <algorithm>
#include <random>
#include <vector>

Order next_order;
int moments_to_go;

namespace {
// After this many, some changes stay.
constexpr unsigned passing_changes = 150;
// The first knobs belong to the busiest models.
constexpr size_t favourite_knobs = 16;

std::mt19937 dice;
std::vector<Knob> knobs;
Change change;
uint64_t previous;
unsigned changes;
bool needs_undoing;

void choose_change() {
    const size_t choices = dice() % 2 ? knobs.size() : std::min(knobs.size(), favourite_knobs);
    const Knob& knob = knobs[dice() % choices];
    change = knob(dice());
    if (change.address) std::memcpy(&previous, change.address, change.size);
    needs_undoing = ++changes < passing_changes || dice() % 4;
}
} // namespace

void seed_changes(unsigned seed) { dice.seed(seed); }

void add_knob(Knob knob) { knobs.push_back(std::move(knob)); }

void plan_change(bool was_made) {
    if (!was_made) {
        moments_to_go = 1;
    } else if (std::exchange(needs_undoing, false)) {
        change.value = previous;
        moments_to_go = 1 + dice() % 200;
    } else {
        choose_change();
        moments_to_go = 1 + dice() % 4000;
    }
    const auto place = Place(1 + dice() % 4);
    const auto means = change.toggle ? Means::Native : Means(dice() % 3);
    next_order = {place, means, change.address, change.value, change.size};
}

void change_natively() {
    if (change.toggle) return change.toggle();
    std::memcpy(change.address, &change.value, change.size);
}
