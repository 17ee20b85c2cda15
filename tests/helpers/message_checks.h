// New streams, the text of times, and random numbers.
#pragma once
#include "helpers/messages.h"
#include "helpers/random.h"
#include "stream_checks.h"
#include <thread>

namespace {

void check_new_streams_and_times() {
    std::stringbuf text;
    for (std::streambuf* buffer : {static_cast<std::streambuf*>(&text), {}}) {
        std::ios real(buffer), ours(nullptr);
        ours.tie(&std::cout), ours.fill('*'), ours.width(3), ours.exceptions(ours.eofbit);
        tweto::set_up_stream(ours, buffer);
        EXPECT(ours.rdbuf() == real.rdbuf() && ours.rdstate() == real.rdstate() && !ours.tie());
        EXPECT(ours.fill() == real.fill() && ours.width() == real.width() && !ours.exceptions());
        EXPECT(ours._M_ctype == real._M_ctype && ours._M_num_put == real._M_num_put &&
               ours._M_num_get == real._M_num_get && ours.getloc() == real.getloc());
    }
    for (int round = 0; round < 4000; ++round) {
        std::uint64_t ticks = round == 0 ? 0 : random_bits() >> random_bits() % 64;
        for (unsigned zeros = random_bits() % 18; zeros != 0 && ticks < 1e18; --zeros) ticks *= 10;
        const sc_core::sc_time time = sc_core::sc_time::from_value(ticks);
        EXPECT(tweto::text_of_time(time) == time.to_string());
    }
}

void check_messages() {
    tweto::freeze_new_stream();
    check_new_streams_and_times();
    std::locale::global(std::locale(std::locale(), new Grouping));
    check_new_streams_and_times();
    std::locale::global(std::locale::classic());
}

// Looking for the generator must not disturb it, wherever it is in its table.
void check_random() {
    auto draw = [](bool is_ours) {
        static char table[64];
        std::vector<long> numbers;
        std::srand(7);
        for (int round = 0; round < 100; ++round) {
            if (is_ours) tweto::generator = nullptr, tweto::find_generator();
            numbers.push_back(is_ours ? tweto::next_random<int>() : std::rand());
            numbers.push_back(random());
        }
        char* before = initstate(3, table, sizeof table);
        numbers.push_back(is_ours ? tweto::next_random<long>() : random());
        setstate(before);
        return numbers;
    };
    EXPECT(draw(true) == draw(false));

    // With a second thread, the library's own function must run.
    std::thread([] {}).join();
    tweto::generator = nullptr;
    std::srand(7);
    const int number = tweto::next_random<int>();
    std::srand(7);
    EXPECT(number == std::rand());
}

} // namespace
