// Brings VCD files up to date before a step in time, with the bytes that the kernel would write.
//
// That runs none of the model's code and leaves the scheduler alone, so wake lists stay and a
// thread can wait in place. A file stays the kernel's until its header is written, while it traces
// delta cycles, and for any step at which the kernel would warn.
#pragma once
#include "../helpers/streams.h"
#include "../own_memory.h"
#include "layout.h"
#include "traced_values.h"

namespace tweto::real {
// Only a kernel whose strings are laid out as ours has this.
[[gnu::weak]] void name_next_trace() asm("_ZN7sc_core14vcd_trace_file11obtain_nameB5cxx11Ev");
} // namespace tweto::real

namespace tweto {
namespace {

// The kernel's class is in no installed header.
struct VcdFile {
    const void* vptrs[SC_VERSION_MAJOR == 2 ? 1 : 2];
    std::FILE* stream;
    std::uint64_t unit, kernel_unit;
    bool has_own_unit;
    std::string name;
    bool has_header, traces_deltas;
    // The kernel's count of values, which starts at zero and has no use once there is a header.
    // From then on it names our table, so that no file is taken for an earlier one at its address.
    std::uint32_t tag;
    std::uint64_t last_time[2];
    List<Traced> values;
};

struct TraceTable {
    std::uint32_t tag;
    Cell* cells;
    std::size_t count;
    // A time in the file is the kernel's, divided by `divisor` and with `zeros` after it.
    Ticks divisor;
    int zeros;
};

constexpr std::uint32_t REFUSED = 1u << 31, TRACE_TABLES = 16;

struct Tracing {
    const void *vcd_class = nullptr, *other_class = nullptr;
    std::uint32_t last_tag = REFUSED;
    TraceTable tables[TRACE_TABLES] = {};
};
[[gnu::used]] Tracing tracing;

TWETO_INLINE const List<VcdFile>& trace_files() { return list<VcdFile>(context().m_trace_files); }

TWETO_INLINE bool has_time_observers() {
    return context().m_something_to_trace || !parts.observers->of_time.is_empty();
}

// Whether a trace file might do something at the end of a delta cycle. Only the first word of a
// file of another class is read.
TWETO_INLINE bool traces_see_deltas() {
    if (!TWETO_RARELY(context().m_something_to_trace)) return false;
    for (VcdFile** file = trace_files().begin; file != trace_files().end; ++file)
        if ((*file)->vptrs[0] != tracing.vcd_class || (*file)->traces_deltas) return true;
    return false;
}

// Null for an observer of any other class.
template <class Observer> VcdFile* as_vcd_file(Observer* observer) {
    auto* whole = static_cast<VcdFile*>(dynamic_cast<void*>(observer));
    const void* vptr = whole->vptrs[0];
    if (vptr != tracing.vcd_class && vptr != tracing.other_class) {
        const bool is_vcd = real::name_next_trace && std::strcmp(typeid(*observer).name(),
                                                                 "N7sc_core14vcd_trace_fileE") == 0;
        (is_vcd ? tracing.vcd_class : tracing.other_class) = vptr;
    }
    return vptr == tracing.vcd_class ? whole : nullptr;
}

// Returns the file's new tag. Its table takes the place of the oldest.
[[gnu::cold, gnu::noinline]] std::uint32_t make_table(VcdFile& file) {
    TraceTable made{tracing.last_tag + 1, nullptr, 0, 1, 0};
    std::uint64_t unit = file.unit;
    if (unit == 0 || file.kernel_unit == 0 || made.tag < REFUSED) return REFUSED;
    for (; unit < file.kernel_unit; unit *= 10) ++made.zeros;
    if (made.zeros != 0 && unit != file.kernel_unit) return REFUSED;
    made.divisor = unit / file.kernel_unit;
    for (Traced** value = file.values.begin; value != file.values.end; ++value)
        if (!list_cells(**value, [&](const Cell&) { ++made.count; })) return REFUSED;
    Cell* next = made.cells = made.count == 0 ? nullptr : map_own<Cell>(made.count);
    if (made.count != 0 && !made.cells) return REFUSED;
    for (Traced** value = file.values.begin; value != file.values.end; ++value)
        list_cells(**value, [&](const Cell& cell) { *next++ = cell; });
    const TraceTable old = std::exchange(tracing.tables[made.tag % TRACE_TABLES], made);
    unmap_own(old.cells, old.count);
    return tracing.last_tag = made.tag;
}

TWETO_INLINE const TraceTable& table_of(const VcdFile& file) {
    return tracing.tables[file.tag % TRACE_TABLES];
}

bool is_ours_now(VcdFile* file) {
    if (!file || !file->has_header || file->traces_deltas || file->tag == REFUSED) return false;
    if (file->tag < REFUSED || table_of(*file).tag != file->tag) file->tag = make_table(*file);
    if (file->tag == REFUSED) return false;
    const Ticks divisor = table_of(*file).divisor;
    return divisor == 1 || now() % divisor == 0;
}

void write_time(TraceText& text, const TraceTable& table) {
    char digits[24], *const end = std::end(digits);
    text.put('#');
    for (char* digit = write_decimal(end, now() / table.divisor); digit != end; ++digit)
        text.put(*digit);
    std::fill_n(text.take(table.zeros), table.zeros, '0');
    text.put('\n');
}

// `cell` is the first that may differ.
[[gnu::noinline]] void write_changes(VcdFile& file, const Cell* cell) {
    // The kernel writes times through a stream, in the program's locale.
    if (!is_global_locale_plain()) return reinterpret_cast<sc_trace_file&>(file).cycle(false);
    const TraceTable& table = table_of(file);
    TraceText text(file.stream);
    const Traced* last = nullptr;
    for (const Cell* end = table.cells + table.count; cell != end; ++cell) {
        if (!TWETO_RARELY(cell->may_differ()) || cell->traced == last || !cell->traced->changed())
            continue;
        if (!std::exchange(last, cell->traced)) write_time(text, table);
        if (!write_plainly(text, *cell->traced, cell->is)) cell->traced->write(text.flush());
        text.put('\n');
    }
    if (last) text.put('\n'), text.flush();
}

enum class TraceStep {
    Refused, // Nothing was done, and the step is the kernel's.
    Done,
    Needless // As will be each later one, until the library is called.
};

// For a design that has observers of time.
[[gnu::noinline]] TraceStep trace_step() {
    VcdFile* files[TRACE_TABLES];
    std::size_t count = 0;
    const std::uint32_t last_tag = tracing.last_tag;
    auto admit = [&](auto* observer) {
        return count < TRACE_TABLES && is_ours_now(files[count++] = as_vcd_file(observer));
    };
    for (sc_trace_file* file : context().m_trace_files)
        if (!admit(file)) return TraceStep::Refused;
    const List<void>& callbacks = parts.observers->of_time;
#if SC_VERSION_MAJOR == 2
    if (!callbacks.is_empty()) return TraceStep::Refused;
#else
    for (void** callback = callbacks.begin; callback != callbacks.end; ++callback)
        if (!admit(static_cast<sc_stage_callback_if*>(*callback))) return TraceStep::Refused;
#endif
    // A new table may have displaced that of a file which was admitted before it.
    if (tracing.last_tag != last_tag) return TraceStep::Refused;
    TraceStep step = TraceStep::Needless;
    for (VcdFile** file = files; file != files + count; ++file) {
        const TraceTable& table = table_of(**file);
        if (table.count != 0 || table.divisor != 1) step = TraceStep::Done;
        const Cell* end = table.cells + table.count;
        const Cell* cell = std::find_if<const Cell*>(
            table.cells, end, [](const Cell& candidate) { return candidate.may_differ(); });
        if (cell != end) write_changes(**file, cell);
    }
    return step;
}

} // namespace
} // namespace tweto
