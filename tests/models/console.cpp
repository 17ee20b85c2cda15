#include "bench.h"
#include <fcntl.h>
#include <poll.h>
#include <tweto/console.h>
#include <unistd.h>

static bool discards_input;

// Does what Ctrl-C does to a terminal's input, just after the input has been seen.
extern "C" int poll(pollfd* files, nfds_t count, int milliseconds) {
    timespec limit{milliseconds / 1000, milliseconds % 1000 * 1'000'000};
    int ready = ppoll(files, count, milliseconds < 0 ? nullptr : &limit, nullptr);
    if (discards_input) tcflush(STDIN_FILENO, TCIFLUSH);
    return ready;
}

TEST(console) {
    constexpr int PATIENCE = 60'000;
    int keyboard = posix_openpt(O_RDWR | O_NOCTTY);
    CHECK(keyboard >= 0 && grantpt(keyboard) == 0 && unlockpt(keyboard) == 0);
    CHECK(dup2(open(ptsname(keyboard), O_RDWR | O_NOCTTY), STDIN_FILENO) == STDIN_FILENO);
    alarm(PATIENCE / 1000);
    tweto::Console console("console", "", true);
    CHECK(!console.read(0) && console.can_read());

    discards_input = true;
    CHECK(write(keyboard, "a", 1) == 1 && !console.read(PATIENCE) && console.can_read());
    discards_input = false;
    CHECK(write(keyboard, "b", 1) == 1 && console.read(PATIENCE) == 'b');

    close(keyboard);
    CHECK(!console.read(PATIENCE) && !console.can_read());
}
