// Changes to the platform's settings while it runs. Models register knobs and offer moments;
// native/planner.cpp picks the knob, the moment and the means, where no optimiser can see it.
#pragma once
#include <cstdint>
#include <cstring>
#include <functional>
#include <utility>

enum class Place { Nowhere, Initiator, Target, OtherProcess, Main };
enum class Means { Store, Memcpy, Native };

// Either new bytes for a word, or a function that undoes itself when it is called again.
struct Change {
    void* address = nullptr;
    uint64_t value = 0;
    unsigned size = 0;
    std::function<void()> toggle;
};

template <class Word> Change assignment(Word& word, Word value) {
    static_assert(sizeof(Word) == 4 || sizeof(Word) == 8);
    Change change{&word, 0, sizeof(Word), nullptr};
    std::memcpy(&change.value, &value, sizeof(Word));
    return change;
}

template <class Setting> Change exchange_of(Setting& a, Setting& b) {
    return {nullptr, 0, 0, [&a, &b] { std::swap(a, b); }};
}

// Turns a random number into a change. No other knob is asked until that change is settled.
using Knob = std::function<Change(unsigned)>;

struct Order {
    Place place;
    Means means;
    void* address;
    uint64_t value;
    unsigned size;
};

extern Order next_order;
// Counts moments down. The order is due at zero, and is planned again at `-overdue`.
extern int moments_to_go;
constexpr int overdue = 3000;

void seed_changes(unsigned seed);
void add_knob(Knob knob);
void plan_change(bool was_made);
void change_natively();

inline void offer_moment(Place here) {
    if (--moments_to_go > 0) return;
    if (next_order.place == Place::Nowhere) return plan_change(true);
    if (moments_to_go < -overdue) return plan_change(false);
    if (next_order.place != here) return;
    const Order order = std::exchange(next_order, Order{});
    // Planning at once would hide a missed store, because every native call forces a check.
    moments_to_go = 100;
    if (order.means == Means::Native)
        change_natively();
    else if (order.means == Means::Memcpy)
        std::memcpy(order.address, &order.value, order.size);
    else if (order.size == 4)
        *static_cast<uint32_t*>(order.address) = order.value;
    else
        std::memcpy(order.address, &order.value, 8);
}
