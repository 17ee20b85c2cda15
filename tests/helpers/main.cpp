// Calls each helper and the library function that it stands for, and compares what they do.
#include "arithmetic_checks.h"
#include "cast_checks.h"
#include "helpers.h"
#include "integer_checks.h"
#include "message_checks.h"
#include "scheduler/timeline.h"
#include "stream_checks.h"
#include <cmath>
#include <vector>

using namespace sc_core;
using namespace tweto;

namespace {

template <int N> struct Note : tlm::tlm_extension<Note<N>> {
    std::vector<int>* freed;
    explicit Note(std::vector<int>& log) : freed(&log) {}
    Extension* clone() const override { return nullptr; }
    void copy_from(const Extension&) override {}
    void free() override { freed->push_back(N); }
};

struct Manager : tlm::tlm_mm_interface {
    void free(Payload*) override {}
};

void check_time(double count) {
    for (sc_time_unit unit : {SC_FS, SC_PS, SC_NS, SC_US, SC_MS, SC_SEC}) {
        const sc_time real(count, unit);
        sc_time ours, in_context;
        construct_time(&ours, count, unit);
        construct_time_in(&in_context, count, unit, sc_get_curr_simcontext());
        EXPECT(ours == real && in_context == real);
        EXPECT(to_seconds(&real) == real.to_seconds());
        EXPECT(time_from_value(real.value()) == sc_time::from_value(real.value()));
    }
}

void check_times() {
    for (double count : {0.0, -0.0, 0.5, 1.5, 0.4999999999999999, -1.0, 1e300, -1e300, 0x1p63,
                         HUGE_VAL, std::nan("")})
        check_time(count);
    for (int i = 0; i < 2000; ++i)
        check_time(std::ldexp(static_cast<double>(random_bits() >> 11), -int(random_bits() % 80)));
}

// Only a time that is not zero freezes the resolution.
void check_freezing() {
    auto& fixed = sc_get_curr_simcontext()->m_time_params->time_resolution_fixed;
    auto freezes = [&](auto make) {
        fixed = false;
        freeze();
        make();
        return bool(fixed);
    };
    for (double count : {0.0, 2.0}) {
        sc_time time;
        EXPECT(freezes([&] { construct_time(&time, count, SC_NS); }) ==
               freezes([&] { time = sc_time(count, SC_NS); }));
        EXPECT(freezes([&] { time_from_value(count); }) ==
               freezes([&] { sc_time::from_value(count); }));
    }
}

void check_quantum() {
    auto& global = tlm::tlm_global_quantum::instance();
    EXPECT(global_quantum() == &global && time_stamp() == &sc_time_stamp());
    for (int i = 0; i < 200; ++i) {
        global.set(sc_time::from_value(random_bits() % 8 * 250));
        sc_start(sc_time::from_value(1 + random_bits() % 4 * 125));
        EXPECT(local_quantum(&global) == global.compute_local_quantum());
    }
}

void check_same(const Payload& a, const Payload& b) {
    EXPECT(typeid(a) == typeid(b) && a.m_mm == b.m_mm && a.m_ref_count == b.m_ref_count);
    EXPECT(a.m_address == b.m_address && a.m_command == b.m_command && a.m_data == b.m_data);
    EXPECT(a.m_length == b.m_length && a.m_response_status == b.m_response_status);
    EXPECT(a.m_dmi == b.m_dmi && a.m_byte_enable == b.m_byte_enable);
    EXPECT(a.m_byte_enable_length == b.m_byte_enable_length && a.m_gp_option == b.m_gp_option);
    EXPECT(a.m_streaming_width == b.m_streaming_width);
    EXPECT(a.m_extensions.m_entries == b.m_extensions.m_entries);
    EXPECT(a.m_extensions.size() == b.m_extensions.size());
    for (unsigned i = 0; i < a.m_extensions.size(); ++i)
        EXPECT(a.m_extensions[i] == b.m_extensions[i]);
}

// Applies the same random operations to a real payload, a helped one and a deferred one.
void check_payload(bool is_managed, bool escapes) {
    std::vector<int> freed;
    Note<1> first(freed);
    Note<2> second(freed);
    const std::pair<unsigned, Extension*> notes[] = {{first.ID, &first}, {second.ID, &second}};
    Manager manager;
    auto* real = is_managed ? new Payload(&manager) : new Payload;
    Payload helped(real->m_mm);
    std::vector<std::uint64_t> side_words(1 + frozen.extension_count, ~0ull);
    auto* side = reinterpret_cast<Side*>(side_words.data());
    alignas(Payload) unsigned char storage[sizeof(Payload)];
    std::memset(storage, 0xa5, sizeof storage);
    auto* deferred = reinterpret_cast<Payload*>(storage);
    is_managed ? deferred_construct_managed(side, deferred, &manager)
               : deferred_construct(side, deferred);

    for (int step = random_bits() % 6; step > 0; --step) {
        auto [id, note] = notes[random_bits() % 2];
        if (random_bits() % 3 == 0) {
            real->clear_extension(id);
            clear_extension(&helped, id);
            deferred_clear(side, deferred, id);
        } else {
            Extension* old = real->set_extension(id, note);
            EXPECT(set_extension(&helped, id, note) == old);
            EXPECT(deferred_set(side, deferred, id, note) == old);
        }
        EXPECT(get_extension(&helped, id) == real->get_extension(id));
        EXPECT(deferred_get(side, deferred, id) == real->get_extension(id));
    }
    check_same(*real, helped);
    if (escapes) {
        adopt(side, deferred);
        check_same(*real, *deferred);
        deferred->~Payload();
    } else {
        deferred_destroy(side, deferred);
    }
    auto freed_by_ours = std::exchange(freed, {});
    delete real;
    EXPECT(freed == freed_by_ours);
}

void check_tree() {
    std::set<unsigned> tree;
    for (int size = 0; size < 60; ++size) {
        tree.insert(random_bits() % 100);
        for (auto at = tree.begin(); at != tree.end(); ++at) {
            auto *node = const_cast<TreeNode*>(at._M_node), *next = std::_Rb_tree_increment(node);
            EXPECT(next_node(node) == next && previous_node(next) == node);
        }
    }
}

// The kernel's heap and ours get the same entries, with many ties, and must keep the same shape.
void check_timeline() {
    std::vector<Timed> entries(4000);
    sc_ppq_base real(4096, sc_notify_time_compare), ours(4096, sc_notify_time_compare);
    Timed earliest{nullptr, 0};
    for (std::size_t used = 0; used < entries.size();) {
        unsigned action = random_bits() % 5, crowd = used / 200 % 4 * 12;
        if (action < 2 || unsigned(real.size()) <= crowd) {
            Timed* entry = &(entries[used++] = {nullptr, 1 + random_bits() % 4});
            real.insert(entry);
            insert(ours, entry, entry->time);
        } else if (action < 4) {
            real.extract_top();
            remove_first(ours);
        } else {
            const std::vector<void*> before(real.m_heap + 1, real.m_heap + 1 + real.size());
            real.insert(&earliest);
            real.extract_top();
            EXPECT(pass_through(ours) != std::equal(before.begin(), before.end(), real.m_heap + 1));
        }
        EXPECT(real.size() == ours.size() &&
               std::equal(real.m_heap + 1, real.m_heap + 1 + real.size(), ours.m_heap + 1));
    }
}

} // namespace

int sc_main(int argc, char* argv[]) {
    if (argc > 1) sc_set_time_resolution(std::atof(argv[1]), SC_FS);
    check_freezing();
    check_times();
    check_quantum();
    check_tree();
    check_streams();
    check_casts();
    check_integers();
    check_vectors();
    check_arithmetic();
    check_messages();
    check_random();
    check_timeline();
    for (int i = 0; i < 400; ++i) check_payload(i % 2, i / 2 % 2);
    unsigned listed = 0;
    while (library_helper(listed).real) ++listed;
    std::cout << listed << " helpers, " << checks << " checks\n";
    return failures != 0;
}
