#include "mix.h"

#include <algorithm>

namespace {

// Adds about half of the choices before `end`.
template <class Choice> void add_some(std::vector<Choice>& choices, Choice end, Dice& dice) {
    for (int choice = 0; choice < int(end); ++choice)
        if (dice.one_in(2)) choices.insert(choices.end(), dice.between(1, 3), Choice(choice));
}

} // namespace

Mix::Mix(unsigned seed, Dice& dice)
    : shape(Shape(seed % unsigned(Shape::count))),
      ending(Ending(dice.below(unsigned(Ending::count)))), is_traced(dice.one_in(4)),
      has_stage_callbacks(dice.one_in(5)), is_sliced(!dice.one_in(3)),
      actions(2, Action::notify_timed), waits(2, Wait::timed) {
    switch (shape) {
    case Shape::sparse:
        actors = dice.between(3, 9);
        add_some(actions, Action::spawn, dice);
        add_some(waits, Wait::zero, dice);
        break;
    case Shape::clocked:
        clocks = dice.between(1, 3);
        cells = dice.between(4, 14);
        break;
    case Shape::fifos:
        pipelines = dice.between(1, 3);
        break;
    case Shape::events:
        actors = dice.between(4, 12);
        add_some(actions, Action::write, dice);
        add_some(waits, Wait::fifo_read, dice);
        break;
    default:
        actors = dice.between(4, 10);
        has_channels = true;
        clocks = dice.below(is_sparse() ? 2 : 4);
        cells = clocks > 0 ? dice.below(5) : 0;
        pipelines = !is_sparse() && dice.one_in(3);
        add_some(actions, Action::count, dice);
        add_some(waits, Wait::count, dice);
    }
    // A clock never runs out of work.
    if (ending == Ending::starve && clocks > 0) ending = Ending::pause;
}

bool Mix::has(Action action) const {
    return std::find(actions.begin(), actions.end(), action) != actions.end();
}
