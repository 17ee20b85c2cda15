// The kernel as the plugin sees it. This header names no SystemC type, so one build of the plugin
// serves whichever SystemC the runtime is compiled against. `src/ffi.rs` mirrors the structs.
#pragma once
#include <cstddef>
#include <cstdint>
#include <cstdlib>

namespace tweto {

using Address = std::uint64_t;

enum class Category : std::uint64_t {
    Other,
    Module,
    Port,
    Export,
    Channel,
    EventQueue, // A peq_with_cb_and_phase.
    Vector,     // An sc_vector that can no longer grow.
    Method,
    Thread,
    CThread
};

struct Object {
    const char* name;
    Category category;
    Address whole; // The most derived object.
};

// A pointer to a member function, in the Itanium ABI's encoding, and the object it applies to.
struct Entry {
    Address host;
    std::uint64_t function;
    std::int64_t adjustment;
};

enum class Shape : std::uint64_t {
    Pointer,        // Constant, null included.
    Flag,           // One byte, constant.
    BoundPointer,   // Constant once it is not null, unless a model's subclass could write it.
    Capacity,       // An int: constant, unless a model's subclass could write it.
    Interfaces,     // A port's std::vector of interfaces: constant, and so are the elements.
    Elements,       // The same for an sc_vector, unless a model's subclass could change them.
    Table,          // A std::vector of pointers whose extent is known, but which may change.
    Binders,        // A std::vector of pointers to objects whose class never changes.
    Member,         // A member whose class never changes.
    Callback,       // A member pointer, constant once set.
    Owner,          // The module that the preceding Callbacks apply to: constant once one is set.
    UncheckedOwner, // The same, but a late registration may change it: constant once all are set.
    Functor,        // A multi-socket's functor and its heap cell, constant once valid.
};

// A field of every instance of the class, or class template, whose mangled name starts with
// `prefix`.
struct Field {
    const char* prefix;
    std::uint64_t offset;
    Shape shape;
};

enum class Role : std::uint64_t {
    Equivalent,
    DeferredConstructor,
    DeferredDestructor,
    DeferredAccessor,
    Scheduler,
    Native,
    WhereHot,
    LastResort
};

struct Helper {
    Address real;
    Address body;
    Role role;
};

struct Extent {
    Address start;
    std::uint64_t size;
};

// Lists are read by index. An item past the end has a null first member.
class Kernel {
public:
    // Why Tweto must leave this kernel alone, or null. If not null, nothing else may be called.
    virtual const char* mismatch() const = 0;

    // Children of an sc_object, or of the hierarchy's root for 0.
    virtual Address child(Address, std::size_t) const { std::abort(); }
    virtual Object describe(Address) const { std::abort(); }
    virtual Field field(std::size_t) const { std::abort(); }

    // The 64-bit counts of ticks, of delta cycles, of methods run by wake lists and of contexts,
    // the 32-bit count of processes, and the count of later contexts that got code, in that order.
    virtual Address counter(std::size_t) const { std::abort(); }
    virtual double tick_seconds() const { std::abort(); }

    virtual Entry entry(Address) const { std::abort(); }
    // The part of the process's host that is constant while the process lives, if any.
    virtual Extent bound_call(Address) const { std::abort(); }
    virtual void set_entry(Address, Address) const { std::abort(); }
    virtual std::size_t stack_size(Address) const { std::abort(); }
    virtual void grow_stack(Address, std::size_t) const { std::abort(); }

    virtual Helper helper(std::size_t) const { std::abort(); }
    virtual Extent constant(std::size_t) const { std::abort(); }
    virtual Extent changing(std::size_t) const { std::abort(); }
    virtual std::uint64_t extension_count() const { std::abort(); }
    // The _Unwind_Resume of the program.
    virtual Address unwinder() const { std::abort(); }
    virtual Address adopt_payload() const { std::abort(); }

    // See `own_memory.h`, `descriptors.h` and `protection.h`.
    virtual bool has_spare_memory(std::size_t) const { std::abort(); }
    virtual int high_copy(int) const { std::abort(); }
    virtual bool sees_all_protection() const { std::abort(); }
    virtual void set_page_listener(Address) const { std::abort(); }

    // One of the kernel's own string constants.
    virtual Address some_text() const { std::abort(); }
    // The reason must last as long as the program.
    virtual void keep_stock_scheduler(const char*) const { std::abort(); }
    // Why the scheduler must stay the kernel's own, or null. If not null, the rest may not be
    // called.
    virtual const char* scheduler_mismatch() const { std::abort(); }
    // The two names of the variable in `scheduler/wait_horizon.h`.
    virtual Address wait_horizon(std::size_t) const { std::abort(); }
    // The loops that run methods, update channels, run the agenda and call those three, in that
    // order.
    virtual Address phase(std::size_t) const { std::abort(); }
    // What the last of them calls to reach each of the others.
    virtual Address entrance(std::size_t) const { std::abort(); }
    virtual void set_phase(std::size_t, Address) const { std::abort(); }
    // What to call before other code runs, then the functions that need no such call.
    virtual Address fanout_function(std::size_t) const { std::abort(); }
    // See `scheduler/spawned.h`.
    virtual void set_spawn_listener(Address, std::size_t) const { std::abort(); }
    virtual bool is_elaborated(Address) const { std::abort(); }
    // See `scheduler/attention.h` and `scheduler/transfer.h`.
    virtual Address attention() const { std::abort(); }
    virtual Address transfer_hook() const { std::abort(); }
    virtual void set_attendant(Address, Address, std::size_t) const { std::abort(); }
    virtual void adopt_scheduler() const { std::abort(); }
    // See `scheduler/withdrawal.h`.
    virtual void withdraw() const { std::abort(); }

protected:
    ~Kernel() = default;
};

static_assert(sizeof(Object) == 24 && sizeof(Entry) == 24 && sizeof(Field) == 24 &&
              sizeof(Helper) == 24 && sizeof(Extent) == 16);

} // namespace tweto
