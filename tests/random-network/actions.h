// What actors and sc_main do to the network.
#pragma once

#include "actor.h"

// Does one of the mix's actions. `self` is null in sc_main, between two runs.
void act(Network& network, Dice& dice, const Actor* self);

void control(Network& network, Dice& dice, const Actor* self);

// Returns null if enough spawned processes are alive already.
Actor* spawn(Network& network, Dice& dice, Actor::Kind kind);
void spawn_and_join(Network& network, Dice& dice);

void ask_pending();
