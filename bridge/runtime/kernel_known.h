// Access to the internals of SystemC 2.3.4 and 3.0.0 to 3.0.2.
#pragma once
#include "descriptors.h"
#include "helpers.h"
#include "kernel.h"
#include "own_memory.h"
#include "protection.h"
#include "scheduler/contexts.h"
#include "scheduler/helpers.h"
#include "scheduler/probe.h"
#include "scheduler/start.h"
#include "settings.h"
#include "sockets.h"
#include <cstdio>
#include <cstring>
#include <iterator>
#include <string_view>
#include <systemc>
#include <unwind.h>

namespace tweto {
namespace {

template <class T, std::size_t N> T item(const T (&items)[N], std::size_t index) {
    return index < N ? items[index] : T{};
}

template <class T> Extent extent(const T* object) { return {address_of(object), sizeof *object}; }

sc_object* object_at(Address address) { return reinterpret_cast<sc_object*>(address); }
sc_process_b* process_at(Address address) { return static_cast<sc_process_b*>(object_at(address)); }

void set_stack_size(sc_process_b* process, std::size_t size) {
    sc_set_stack_size(reinterpret_cast<sc_thread_handle>(process), size);
}

bool starts_with(std::string_view text, std::string_view start) {
    return text.substr(0, start.size()) == start;
}

// Whether a mangled binder's member takes nothing, and is bound to a plain pointer to a class that
// has already been named: `FvvEPS<number>_EEEE`.
bool ends_in_own_class(std::string_view name) {
    std::size_t at = name.rfind("FvvEPS");
    if (at == name.npos) return false;
    name.remove_prefix(at + 6);
    at = name.find_first_not_of("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return at != name.npos && name.substr(at) == "_EEEE";
}

Category find_category(sc_object* object) {
    if (dynamic_cast<sc_module*>(object)) return Category::Module;
    if (dynamic_cast<sc_port_base*>(object)) return Category::Port;
    if (dynamic_cast<sc_export_base*>(object)) return Category::Export;
    if (dynamic_cast<sc_prim_channel*>(object)) return Category::Channel;
    if (starts_with(typeid(*object).name(), Peq_prefix)) return Category::EventQueue;
    if (dynamic_cast<sc_vector_base*>(object)) return Category::Vector;
    auto* process = dynamic_cast<sc_process_b*>(object);
    switch (process ? process->proc_kind() : SC_NO_PROC_) {
    case SC_METHOD_PROC_:
        return Category::Method;
    case SC_THREAD_PROC_:
        return Category::Thread;
    case SC_CTHREAD_PROC_:
        return Category::CThread;
    default:
        return Category::Other;
    }
}

// A design has many objects and few classes, and an object's class decides its category.
Category category(sc_object* object) {
    static struct {
        const void* vptr;
        Category category;
    } known[251];
    const void* vptr = *reinterpret_cast<const void**>(object);
    auto& slot = known[address_of(vptr) % std::size(known)];
    if (slot.vptr != vptr) slot = {vptr, find_category(object)};
    return slot.category;
}

// Filling one a second time is refused.
bool can_grow(const sc_vector_base* vector) {
#if SC_VERSION_MAJOR > 2
    if (!vector->locked) return true;
#endif
    return vector->size() == 0;
}

// Tries the one member of a thread that has a public setter, on the first thread of the design.
bool are_threads_known(const std::vector<sc_object*>& objects, bool& has_tried) {
    for (sc_object* object : objects) {
        if (category(object) == Category::Thread || category(object) == Category::CThread) {
            sc_process_b* thread = static_cast<sc_process_b*>(object);
            std::size_t size = tail(thread).stack_size;
            has_tried = true;
            if (size == 0 || tail(thread).fiber || tail(thread).cycles_to_skip != 0) return false;
            set_stack_size(thread, size + 1);
            bool has_followed = tail(thread).stack_size == size + 1;
            set_stack_size(thread, has_followed ? size : SC_DEFAULT_STACK_SIZE);
            return has_followed;
        }
        bool are_known = are_threads_known(object->get_child_objects(), has_tried);
        if (has_tried) return are_known;
    }
    return true;
}

bool is_version_of_headers() {
    return sc_version_major == SC_VERSION_MAJOR && sc_version_minor == SC_VERSION_MINOR &&
           sc_version_patch == SC_VERSION_PATCH;
}

const char* stock_scheduler_reason;
// How many contexts were retired before this one, and how many but the first have got code.
std::uint64_t context_number, later_contexts_with_code;
std::size_t library_helpers;

// The helpers for data types, with how many of each list may be used.
struct {
    Helper (*list)(std::size_t);
    // Whether they leave out temporaries, which a program's own allocator could count.
    bool spares_the_heap;
    std::size_t count;
} data_types[] = {{integer_helper, false, 0},
                  {concatenation_helper, false, 0},
                  {big_integer_helper, true, 0},
                  {big_arithmetic_helper, true, 0},
                  {vector_helper, true, 0}};

struct KnownKernel final : Kernel {
    const char* mismatch() const override {
        static char reason[200];
        bool has_tried = false;
        if (is_version_of_headers())
            return are_threads_known(sc_get_top_level_objects(), has_tried)
                       ? nullptr
                       : "this kernel's threads are not laid out as those of its release";
        std::snprintf(reason, sizeof reason,
                      "SystemC %u.%u.%u is untested with the headers of %d.%d.%d, which this "
                      "program was linked with; set TWETO_SYSTEMC_INCLUDE and link it again",
                      sc_version_major, sc_version_minor, sc_version_patch, SC_VERSION_MAJOR,
                      SC_VERSION_MINOR, SC_VERSION_PATCH);
        return reason;
    }

    Address child(Address parent, std::size_t index) const override {
        auto& children =
            parent ? object_at(parent)->get_child_objects() : sc_get_top_level_objects();
        return index < children.size() ? address_of(children[index]) : 0;
    }

    Object describe(Address address) const override {
        sc_object* object = object_at(address);
        Category kind = category(object);
        if (kind == Category::Vector && can_grow(static_cast<sc_vector_base*>(object)))
            kind = Category::Other;
        return {object->name(), kind, address_of(dynamic_cast<void*>(object))};
    }

    Field field(std::size_t index) const override { return socket_field(index); }

    Address counter(std::size_t index) const override {
        const Address counters[] = {address_of(&context().m_curr_time),
                                    address_of(&context().m_delta_count),
                                    address_of(&fanout.served),
                                    address_of(&started_contexts),
                                    address_of(&context().m_next_proc_id),
                                    address_of(&later_contexts_with_code)};
        return item(counters, index);
    }

    double tick_seconds() const override {
        return frozen.resolution / (SC_VERSION_MAJOR == 2 ? 1e15 : 1e24);
    }

    Entry entry(Address address) const override {
        sc_process_b* process = process_at(address);
        Entry entry{address_of(process->m_semantics_host_p), 0, 0};
        std::uint64_t words[2];
        static_assert(sizeof words == sizeof process->m_semantics_method_p);
        std::memcpy(words, &process->m_semantics_method_p, sizeof words);
        entry.function = words[0];
        entry.adjustment = static_cast<std::int64_t>(words[1]);
        if (Address body = stock_scheduler_reason ? 0 : clock_entry(process)) entry.function = body;
        return entry;
    }

    // sc_spawn(sc_bind(&Class::member, object)): nothing can reach the functor's two members.
    Extent bound_call(Address address) const override {
        sc_process_host* host = process_at(address)->m_semantics_host_p;
        std::string_view name = typeid(*host).name();
        bool is_bound =
            starts_with(name, "N7sc_core15sc_spawn_objectISt5_BindIFM") && ends_in_own_class(name);
        return is_bound ? Extent{address_of(host) + 8, 24} : Extent{};
    }

    // The host and the adjustment stay, so `function` receives what the old entry would have.
    void set_entry(Address address, Address function) const override {
        sc_process_b* process = process_at(address);
        const Address native = replace_entry(process, function);
        if (process->m_process_kind == SC_METHOD_PROC_) note_entry(process, function, native);
    }

    std::size_t stack_size(Address address) const override {
        return tail(process_at(address)).stack_size;
    }

    void grow_stack(Address address, std::size_t bytes) const override {
        sc_process_b* process = process_at(address);
        set_stack_size(process, tail(process).stack_size + bytes);
    }

    Helper helper(std::size_t index) const override {
        if (index < library_helpers) return library_helper(index);
        // A kernel that is unusual in any way may check its data types more, as a debugging one
        // does.
        if (stock_scheduler_reason) return {};
        index -= library_helpers;
        for (const auto& type : data_types) {
            if (index < type.count) return type.list(index);
            index -= type.count;
        }
        return scheduler_helper(index);
    }

    Extent constant(std::size_t index) const override {
        const Extent constants[] = {extent(&frozen),
                                    extent(&parts),
                                    extent(&streams),
                                    extent(&stock_buffers),
                                    extent(&new_stream),
                                    extent(&generator),
                                    extent(&SC_ZERO_TIME),
                                    extent(&sc_dt::SC_LOGIC_0),
                                    extent(&sc_dt::SC_LOGIC_1),
                                    extent(&sc_dt::SC_LOGIC_X),
                                    extent(&sc_dt::SC_LOGIC_Z),
                                    extent(&sc_curr_simcontext),
                                    extent(&context().m_write_check)};
        return item(constants, index);
    }

    Extent changing(std::size_t index) const override {
        const Extent extents[] = {extent(&context()), extent(context().m_prim_channel_registry),
                                  extent(context().m_runnable), extent(context().m_timed_events),
                                  extent(parts.unused_entries)};
        return item(extents, index);
    }

    std::uint64_t extension_count() const override { return frozen.extension_count; }
    Address unwinder() const override { return address_of(&_Unwind_Resume); }
    Address adopt_payload() const override { return address_of(&adopt); }

    bool has_spare_memory(std::size_t size) const override { return tweto::has_spare_memory(size); }
    int high_copy(int file) const override { return tweto::high_copy(file); }
    bool sees_all_protection() const override { return tweto::sees_all_protection(); }

    void set_page_listener(Address function) const override {
        page_listener = reinterpret_cast<PageListener>(function);
    }

    Address some_text() const override { return address_of(sc_copyright()); }
    void keep_stock_scheduler(const char* reason) const override {
        stock_scheduler_reason = reason;
    }
    const char* scheduler_mismatch() const override { return stock_scheduler_reason; }

    Address wait_horizon(std::size_t index) const override {
        return address_of(index == 0 ? &wait_horizon_as_read : &wait_horizon_as_written);
    }

    Address phase(std::size_t index) const override {
        const Address loops[] = {address_of(phases.methods), address_of(phases.updates),
                                 address_of(phases.agenda), address_of(phases.cycle)};
        return item(loops, index);
    }

    Address entrance(std::size_t index) const override {
        const Address entrances[] = {address_of(&enter_methods), address_of(&enter_updates),
                                     address_of(&enter_agenda)};
        return item(entrances, index);
    }

    void set_phase(std::size_t index, Address function) const override {
        if (index == 0) phases.methods = reinterpret_cast<decltype(phases.methods)>(function);
        if (index == 1) phases.updates = reinterpret_cast<decltype(phases.updates)>(function);
        if (index == 3) {
            phases.cycle = reinterpret_cast<decltype(phases.cycle)>(function);
            attendant.has_new_cycle = true;
            later_contexts_with_code += context_number != 0;
        }
        if (index == 2) {
            phases.agenda = reinterpret_cast<decltype(phases.agenda)>(function);
            fanout.rest = 1;
            if (is_stress_test()) fanout.longest_rest = 1;
        }
    }

    Address fanout_function(std::size_t index) const override {
        const Address functions[] = {address_of(&before_other_code), address_of(&before_output),
                                     address_of(&close_fanout),      address_of(&send_text),
                                     address_of(&send_character),    address_of(&sleep),
                                     address_of(&notify_now)};
        return item(functions, index);
    }

    void set_spawn_listener(Address function, std::size_t stack_growth) const override {
        if (!spawning.listener) spawning.last_elaborated = context().m_next_proc_id;
        spawning.listener = reinterpret_cast<decltype(spawning.listener)>(function);
        spawning.stack_growth = stack_growth;
    }

    bool is_elaborated(Address process) const override {
        return process_at(process)->proc_id <= spawning.last_elaborated;
    }

    Address attention() const override { return address_of(&attendant.is_wanted); }
    Address transfer_hook() const override { return address_of(&transfer); }

    void set_attendant(Address serve, Address at_loop, std::size_t spare_stack) const override {
        attendant.serve = reinterpret_cast<decltype(attendant.serve)>(serve);
        attendant.at_loop = reinterpret_cast<decltype(attendant.at_loop)>(at_loop);
        attendant.spare_stack = spare_stack;
    }

    void adopt_scheduler() const override {
        stacks.may_intercept = allocations_are_private();
        if (!main_fiber) new Fibers(&context());
    }

    void withdraw() const override {
        later_contexts_with_code -= context_number != 0 && phases.cycle != simulate;
        withdraw_code();
    }
};

const KnownKernel kernel{};

void prepare_kernel() {
    if (!is_version_of_headers()) return;
    freeze();
    freeze_streams();
    freeze_output(allocations_are_private());
    freeze_new_stream();
    find_generator();
    while (library_helper(library_helpers).real) ++library_helpers;
    for (auto& type : data_types)
        if (!type.spares_the_heap || allocations_are_private())
            while (type.list(type.count).real) ++type.count;
    stock_scheduler_reason = is_off("TWETO_SCHEDULER") ? "TWETO_SCHEDULER=off" : probe_scheduler();
}

// For the start of an sc_start. If the current context can take over from the last, calls `finish`
// and makes way for it. A context that had no code shows no gain, and `can_afford` then decides.
bool make_way(bool (*can_afford)(), void (*finish)()) {
    if (!can_retire_for(*sc_get_curr_simcontext()) || (phases.cycle == simulate && !can_afford()) ||
        context_number == fiber_packages)
        return false;
    finish();
    retire_context();
    return ++context_number, true;
}

// Returns false if the kernel's own sc_start is to run. `duration` is an sc_time, or null.
bool try_start(const void* duration, int policy) {
    static const bool is_wanted =
        is_version_of_headers() && !is_off("TWETO") && !is_off("TWETO_SCHEDULER");
    return is_wanted &&
           run_slice(static_cast<const sc_time*>(duration), duration && policy == SC_RUN_TO_TIME);
}

} // namespace
} // namespace tweto
