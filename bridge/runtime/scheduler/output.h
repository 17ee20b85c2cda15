// Keeps the wake lists across printf and its kin, and across the library's own streams.
//
// Output reaches the program's code only through a stream or a buffer that the program made, a
// locale, a conversion that it registered with printf, or its own allocator. Each function here
// drops the wake lists unless it can rule all of those out.
#pragma once
#include "../helpers/symbols.h"
#include "fanout.h"
#include <atomic>
#include <cstdio>
#include <dlfcn.h>
#include <ext/stdio_sync_filebuf.h>
#include <fstream>
#include <printf.h>

namespace tweto {
namespace {

// The vptrs of the buffers of std::cout and std::ofstream.
struct StockBuffers {
    Address console, file;
};
[[gnu::used]] StockBuffers stock_buffers;

bool is_output_known;
Address plain_locale;
std::atomic<bool> has_own_conversions;

} // namespace
} // namespace tweto

extern "C" {

// As in `protection.h`, these stand in front of the C library's.
static int tweto_specifier(int, printf_function*, printf_arginfo_size_function*) noexcept
    asm("tweto_specifier");
static int tweto_conversion(int, printf_function*, printf_arginfo_function*) noexcept
    asm("tweto_conversion");

static int tweto_specifier(int letter, printf_function* convert,
                           printf_arginfo_size_function* describe) noexcept {
    tweto::has_own_conversions = true;
    void* next = dlsym(RTLD_NEXT, "register_printf_specifier");
    return reinterpret_cast<decltype(&tweto_specifier)>(next)(letter, convert, describe);
}

// The C library's older name for the same function.
static int tweto_conversion(int letter, printf_function* convert,
                            printf_arginfo_function* describe) noexcept {
    tweto::has_own_conversions = true;
    void* next = dlsym(RTLD_NEXT, "register_printf_function");
    return reinterpret_cast<decltype(&tweto_conversion)>(next)(letter, convert, describe);
}

[[gnu::weak, gnu::alias("tweto_specifier")]] int
register_printf_specifier(int, printf_function*, printf_arginfo_size_function*) noexcept;
[[gnu::weak, gnu::alias("tweto_conversion")]] int
register_printf_function(int, printf_function*, printf_arginfo_function*) noexcept;
}

namespace tweto {
namespace {

void freeze_output(bool has_stock_allocator) {
    auto is_ours = [](const char* name, auto function) {
        return dlsym(RTLD_DEFAULT, name) == reinterpret_cast<void*>(function);
    };
    is_output_known = has_stock_allocator &&
                      is_ours("register_printf_specifier", &tweto_specifier) &&
                      is_ours("register_printf_function", &tweto_conversion);
    plain_locale = address_of(std::locale::classic()._M_impl);
    // Two words come before a vtable's functions. No vptr is as low as that of a missing class.
    stock_buffers = {TWETO_SYMBOL("_ZTVN9__gnu_cxx18stdio_sync_filebufIcSt11char_traitsIcEEE") + 16,
                     TWETO_SYMBOL("_ZTVSt13basic_filebufIcSt11char_traitsIcEE") + 16};
}

TWETO_INLINE Address class_of(const std::streambuf* buffer) {
    return *reinterpret_cast<const Address*>(buffer);
}

TWETO_INLINE bool is_stock(const std::streambuf* buffer) {
    return class_of(buffer) == stock_buffers.console || class_of(buffer) == stock_buffers.file;
}

bool is_formatting_quiet() { return is_output_known && !has_own_conversions; }

// One from fopencookie has no descriptor. To fflush, null means every file.
bool is_quiet(const std::FILE* file) { return is_formatting_quiet() && file && file->_fileno >= 0; }

bool is_quiet(std::streambuf* buffer) {
    if (!buffer || !is_stock(buffer)) return false;
    if (class_of(buffer) == stock_buffers.console)
        return is_quiet(static_cast<__gnu_cxx::stdio_sync_filebuf<char>*>(buffer)->file());
    return is_formatting_quiet() && address_of(buffer->_M_buf_locale._M_impl) == plain_locale;
}

// Making an exception could call the handler of a failed operator new.
bool is_quiet(const std::ostream* out) {
    return !out->_M_tie && !out->_M_exception &&
           address_of(out->_M_ios_locale._M_impl) == plain_locale && is_quiet(out->_M_streambuf);
}

// As `Output` in `bridge/src/library.rs`.
enum class Output : std::uint64_t { Memory, Standard, File, Stream };

bool is_quiet(Output kind, const void* target) {
    if (kind == Output::Stream) return is_quiet(static_cast<const std::ostream*>(target));
    if (kind == Output::Memory) return is_formatting_quiet();
    return is_quiet(kind == Output::File ? static_cast<const std::FILE*>(target) : stdout);
}

// What the optimiser calls in place of `before_other_code`.
[[gnu::used, clang::preserve_most]] void before_output(Output kind, const void* target) {
    if (fanout.is_open && !is_quiet(kind, target)) close_fanout();
}

// For the helpers of streams. These two see to the wake lists themselves.

[[gnu::noinline]] bool send_text(std::streambuf* buffer, const char* text, std::streamsize size) {
    if (fanout.is_open && !is_quiet(buffer)) close_fanout();
    return buffer->sputn(text, size) == size;
}

[[gnu::noinline]] bool send_character(std::streambuf* buffer, char character) {
    if (fanout.is_open && !is_quiet(buffer)) close_fanout();
    return buffer->sputc(character) != EOF;
}

} // namespace
} // namespace tweto
