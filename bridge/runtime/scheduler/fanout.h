// Remembers which methods each event wakes, for as long as only specialised code has run.
//
// Waking a method and running it touch five cache lines of the kernel's. A *wake list* holds an
// event's static listeners as small nodes, once they have been checked, and the *agenda* stands in
// for the batch that they would form.
//
// Only the library can change what was checked. So the wake lists are dropped, and the agenda is
// handed to the kernel's queue, before any code runs that could call it: by the cycle where it
// calls such code, by the fibers where such code switches threads, and by
// `optimizer/src/passes/scheduler/fanout.rs`.
#pragma once
#include "../own_memory.h"
#include "layout.h"
#include <algorithm>

namespace tweto {
namespace {

struct Node {
    Process* process;
    void* receiver;
    Address entry;
    std::uint64_t round; // The last in which it was put on the agenda.
    Address native;
};

// A wake list is a row of nodes that ends in one of these.
enum Ending : Address { DONE, WAKE_THREADS, USE_KERNEL, ENDINGS };

// The kernel reads an event's m_timed only while a timed notification is pending, so at other times
// it holds this.
struct Tag {
    std::uint32_t list;
    std::uint32_t epoch; // Above the upper half of any pointer.
};

struct Fanout {
    bool is_open = false;
    std::uint32_t epoch = 1u << 31;
    std::uint64_t round = 0;
    // Ends in null, and is empty but from the firing of delta events until its methods have run.
    Node** agenda = nullptr;
    Address* lists = nullptr;
    std::uint32_t lists_used = ENDINGS, lists_size = ENDINGS;
    // In the order of the processes' addresses.
    Node* nodes = nullptr;
    std::size_t node_count = 0, node_capacity = 0;
    bool has_lost_a_node = false;
    // The entries of specialised methods lie in this range, and no other code does.
    Address first_entry = ~Address{0}, last_entry = 0;
    // Wake lists that are dropped before they have paid are made again only after a growing rest.
    std::uint64_t rest = ~std::uint64_t{0}, patience = 1, longest_rest = 4096;
    std::uint64_t served = 0, served_before = 0;
};
[[gnu::used]] Fanout fanout;

constexpr std::uint64_t USES_THAT_PAY = 8;

TWETO_INLINE bool is_specialised(Address entry) {
    return fanout.first_entry <= entry && entry <= fanout.last_entry;
}

void note_specialised(Address entry) {
    fanout.first_entry = std::min(fanout.first_entry, entry);
    fanout.last_entry = std::max(fanout.last_entry, entry);
}

// The two halves of a pointer to a member function. An odd `function` is a place in the vtable.
struct Semantics {
    Address function;
    void* receiver;
};

TWETO_INLINE Semantics semantics_of(const Process* method) {
    struct {
        Address function;
        std::ptrdiff_t adjustment;
    } entry;
    std::memcpy(&entry, &method->m_semantics_method_p, sizeof entry);
    return {entry.function, reinterpret_cast<char*>(method->m_semantics_host_p) + entry.adjustment};
}

TWETO_INLINE bool is_in_reset(const Process* method) {
    // The counts of asynchronous and synchronous resets are neighbours.
    std::uint64_t active_resets;
    std::memcpy(&active_resets, &method->m_active_areset_n, sizeof active_resets);
    return active_resets | unsigned(method->m_throw_status);
}

// The methods that follow the running one on the agenda become the rest of the kernel's batch.
[[gnu::noinline]] void hand_over_agenda() {
    Node** at = fanout.agenda;
    while ((*at++)->process != current()) {
    }
    Lane& methods = parts.runnable->methods;
    Process** link = &methods.batch;
    for (Node** next = at; *next; ++next) {
        *link = (*next)->process;
        link = &(*next)->process->m_runnable_p;
    }
    *link = methods.end();
    *at = fanout.agenda[0] = nullptr;
}

TWETO_INLINE void leave_agenda() {
    if (TWETO_RARELY(fanout.is_open && fanout.agenda[0])) hand_over_agenda();
}

[[gnu::cold, gnu::noinline, clang::preserve_most]] void close_fanout() {
    leave_agenda();
    bool has_paid = fanout.served - fanout.served_before >= USES_THAT_PAY * fanout.lists_used;
    fanout.patience = has_paid ? 1 : std::min(2 * fanout.patience, fanout.longest_rest);
    fanout.rest = ++fanout.epoch == 0 ? ~std::uint64_t{0} : fanout.patience;
    fanout.served_before = fanout.served;
    fanout.lists_used = ENDINGS;
    fanout.is_open = false;
}

TWETO_INLINE void drop_wake_lists() {
    if (TWETO_RARELY(fanout.is_open)) close_fanout();
}

// What the optimiser calls.
[[gnu::used, clang::preserve_most]] void before_other_code() { drop_wake_lists(); }

// qsort would call malloc.
void sort_nodes() {
    std::sort(fanout.nodes, fanout.nodes + fanout.node_count,
              [](const Node& a, const Node& b) { return a.process < b.process; });
}

Node* node_of(const Process* method) {
    Node* const end = fanout.nodes + fanout.node_count;
    Node* node = std::partition_point(fanout.nodes, end,
                                      [&](const Node& other) { return other.process < method; });
    return node != end && node->process == method ? node : nullptr;
}

// Null unless `method` would simply be queued and called.
Node* checked_node(Process* method) {
    Semantics call = semantics_of(method);
    if (method->m_state != 0 || method->m_trigger_type != Process::STATIC || is_in_reset(method) ||
        !is_specialised(call.function))
        return nullptr;
    Node* node = node_of(method);
    if (!node) return nullptr;
    node->receiver = call.receiver;
    node->entry = call.function;
    return node;
}

// Inlined waits join only a list that has room, so one that has never had any stays empty.
[[maybe_unused, gnu::cold, gnu::noinline, clang::preserve_most]] std::uint32_t
make_wake_list(sc_event& event) {
    bool has_only_methods = event.m_threads_static.empty() &&
                            event.m_threads_dynamic.capacity() == 0 &&
                            event.m_methods_dynamic.capacity() == 0;
    const List<Process>& listeners = list<Process>(event.m_methods_static);
    std::uint32_t list = has_only_methods ? DONE : WAKE_THREADS, next = fanout.lists_used;
    if (!listeners.is_empty()) {
        // An event that is sometimes timed loses its tag, and gets a list again and again.
        if (listeners.end - listeners.begin >= fanout.lists_size - next)
            return fanout.lists_used = fanout.lists_size, USE_KERNEL;
        bool is_usual = true;
        for (Process** at = listeners.end; is_usual && at != listeners.begin;)
            is_usual = (fanout.lists[next++] = address_of(checked_node(*--at))) != 0;
        fanout.lists[next++] = list;
        list = is_usual ? fanout.lists_used : std::uint32_t{USE_KERNEL};
        fanout.lists_used = next;
    }
    Tag tag{list, fanout.epoch};
    std::memcpy(&event.m_timed, &tag, sizeof tag);
    return list;
}

// A method that gets no node for lack of memory is in no wake list.
[[maybe_unused]] void note_entry(Process* method, Address entry, Address native) {
    if (fanout.node_count == fanout.node_capacity) {
        std::size_t capacity = 2 * fanout.node_capacity + PAGE / sizeof(Node);
        Node* nodes = map_own<Node>(capacity);
        if (!nodes) return void(fanout.has_lost_a_node = true);
        std::copy_n(fanout.nodes, fanout.node_count, nodes);
        unmap_own(std::exchange(fanout.nodes, nodes),
                  std::exchange(fanout.node_capacity, capacity));
    }
    fanout.nodes[fanout.node_count++] = {method, nullptr, 0, 0, native};
    // Each listener may need an ending of its own, and there is as much again to spare.
    fanout.lists_size += 4 * method->m_static_events.size();
    note_specialised(entry);
}

[[maybe_unused, gnu::cold, gnu::noinline]] bool open_fanout() {
    if (!fanout.lists) {
        sort_nodes();
        fanout.agenda = map_own<Node*>(fanout.node_count + 1);
        fanout.lists = map_own<Address>(fanout.lists_size);
        if (!fanout.agenda || !fanout.lists) return false;
        for (Ending ending : {DONE, WAKE_THREADS, USE_KERNEL}) fanout.lists[ending] = ending;
    }
    return fanout.is_open = true;
}

} // namespace
} // namespace tweto
