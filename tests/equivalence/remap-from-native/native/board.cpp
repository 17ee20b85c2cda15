// The only writer of the routing table.
static unsigned* table;

void board_attach(unsigned* routes) { table = routes; }

void board_poll(unsigned step) {
    if (step == 130) table[0] = 1;
    if (step == 245) table[1] = 0;
}
