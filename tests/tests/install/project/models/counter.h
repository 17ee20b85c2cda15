#pragma once

// Builds the model, which then adds to `sum`.
void make_counter(unsigned& sum);
