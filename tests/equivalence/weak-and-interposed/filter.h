#pragma once

unsigned board_offset(unsigned x);
unsigned board_gain(unsigned x);
unsigned scale(unsigned x);
unsigned clip(unsigned x);
unsigned library_filter(unsigned x);
