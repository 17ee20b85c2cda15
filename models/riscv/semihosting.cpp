#include "semihosting.h"
#include <cstring>
#include <fcntl.h>
#include <sys/stat.h>

namespace tweto::models {
using namespace sc_core;

namespace {

enum class Service : uint32_t {
    open = 0x01,
    close = 0x02,
    write_character = 0x03,
    write_string = 0x04,
    write = 0x05,
    read = 0x06,
    read_character = 0x07,
    is_error = 0x08,
    is_terminal = 0x09,
    seek = 0x0a,
    length = 0x0c,
    temporary_name = 0x0d,
    remove = 0x0e,
    rename = 0x0f,
    clock = 0x10,
    time = 0x11,
    system = 0x12,
    error_number = 0x13,
    command_line = 0x15,
    heap_info = 0x16,
    exit = 0x18,
    exit_extended = 0x20,
    elapsed = 0x30,
    tick_frequency = 0x31,
};

constexpr uint32_t APPLICATION_EXIT = 0x20026, STANDARD_STREAMS = 3, LONGEST_PATH = 4096;
// The magic number, and then the bit that offers `exit_extended`.
constexpr unsigned char FEATURE_LIST[] = {'S', 'H', 'F', 'B', 1};
// C libraries for RISC-V take `elapsed` for microseconds.
constexpr uint32_t TICKS_PER_SECOND = 1'000'000;

uint64_t ticks_so_far(uint32_t per_second) {
    return sc_time_stamp().value() / (sc_time(1, SC_SEC).value() / per_second);
}

std::string printable(std::string text) {
    std::replace_if(text.begin(), text.end(), [](unsigned char c) { return c < ' '; }, '?');
    return "`" + text + "`";
}

} // namespace

Semihosting::Semihosting(Core& core, const sc_module& module, const std::string& path)
    : core(core), module(module), console(module.name(), "", true), folder(path) {
    if (!path.empty() && !folder.is_open())
        SC_REPORT_ERROR(module.name(), ("cannot open " + path + ": " + strerror(errno)).c_str());
    // Some C libraries use these without opening them.
    for (uint32_t handle = 0; handle < STANDARD_STREAMS; ++handle) files[handle] = {File::CONSOLE};
}

Semihosting::~Semihosting() {
    for (auto& [handle, file] : files)
        if (file.kind == File::HOST) ::close(file.descriptor);
}

uint32_t Semihosting::call(uint32_t operation, uint32_t parameter) {
    try {
        return perform(operation, parameter);
    } catch (Failure failure) {
        last_error = failure.error;
        return -1;
    }
}

uint32_t Semihosting::perform(uint32_t operation, uint32_t parameter) {
    auto argument = [&](unsigned index) { return word_at(parameter + 4 * index); };
    switch (Service(operation)) {
    case Service::open:
        return open(path_at(argument(0), argument(2)), argument(1));
    case Service::close:
        return close(argument(0));
    case Service::write_character:
    case Service::write_string:
        for (unsigned char byte;; ++parameter) {
            move(tlm::TLM_READ_COMMAND, parameter, &byte, 1);
            bool is_string = Service(operation) == Service::write_string;
            if (byte != 0 || !is_string) console.write(byte);
            if (byte == 0 || !is_string) return 0;
        }
    case Service::write:
        return write(file(argument(0)), argument(1), argument(2));
    case Service::read:
        return read(file(argument(0)), argument(1), argument(2));
    case Service::read_character: {
        std::optional<unsigned char> byte = await_byte();
        return byte ? *byte : -1;
    }
    case Service::is_error:
        return int32_t(argument(0)) < 0;
    case Service::is_terminal:
        return file(argument(0)).kind == File::CONSOLE;
    case Service::seek: {
        File& sought = file(argument(0));
        if (sought.kind == File::CONSOLE) throw Failure{ESPIPE};
        sought.position = argument(1);
        if (sought.kind == File::HOST) checked(lseek(sought.descriptor, sought.position, SEEK_SET));
        return 0;
    }
    case Service::length:
        return length_of(file(argument(0)));
    case Service::temporary_name: {
        std::string name = format("tmp-%u", argument(1));
        if (name.size() >= argument(2)) throw Failure{EINVAL};
        move(tlm::TLM_WRITE_COMMAND, argument(0), name.data(), name.size() + 1);
        return 0;
    }
    case Service::remove: {
        std::string path = path_at(argument(0), argument(1));
        return checked(folder.remove(path), printable(path));
    }
    case Service::rename: {
        std::string from = path_at(argument(0), argument(1));
        std::string to = path_at(argument(2), argument(3));
        return checked(folder.rename(from, to), printable(from) + " or " + printable(to));
    }
    case Service::clock:
        return ticks_so_far(100);
    case Service::time:
        return ticks_so_far(1);
    case Service::elapsed: {
        uint64_t ticks = ticks_so_far(TICKS_PER_SECOND);
        move(tlm::TLM_WRITE_COMMAND, parameter, &ticks, sizeof ticks);
        return 0;
    }
    case Service::tick_frequency:
        return TICKS_PER_SECOND;
    case Service::error_number:
        return last_error;
    case Service::command_line: {
        uint32_t nothing = 0;
        if (argument(1) == 0) throw Failure{EINVAL};
        move(tlm::TLM_WRITE_COMMAND, argument(0), &nothing, 1);
        move(tlm::TLM_WRITE_COMMAND, parameter + 4, &nothing, 4);
        return 0;
    }
    case Service::heap_info: {
        // Zeros leave the heap and the stack where the guest was linked to have them.
        uint32_t unknown[4] = {};
        move(tlm::TLM_WRITE_COMMAND, argument(0), unknown, sizeof unknown);
        return 0;
    }
    case Service::exit:
        return exit(parameter, 0);
    case Service::exit_extended:
        return exit(argument(0), argument(1));
    case Service::system:
        warnings.add(module, "semihosting does not run commands on the host");
        throw Failure{EPERM};
    }
    warnings.add(module, format("semihosting has no operation 0x%x", operation));
    throw Failure{EINVAL};
}

void Semihosting::move(tlm::tlm_command command, uint32_t address, void* data, unsigned length) {
    unsigned done = core.access_for_debugger(command, address, data, length);
    if (done == length) return;
    warnings.add(module, format("a semihosting call names 0x%08x, where there is no memory with "
                                "debug transport",
                                address + done));
    throw Failure{EFAULT};
}

uint32_t Semihosting::word_at(uint32_t address) {
    uint32_t word;
    move(tlm::TLM_READ_COMMAND, address, &word, sizeof word);
    return word;
}

std::string Semihosting::path_at(uint32_t address, uint32_t length) {
    if (length > LONGEST_PATH) throw Failure{EINVAL};
    std::string path(length, '\0');
    move(tlm::TLM_READ_COMMAND, address, path.data(), length);
    // Some guests count the zero at the end.
    return path.c_str();
}

Semihosting::File& Semihosting::file(uint32_t handle) {
    auto found = files.find(handle);
    if (found == files.end()) throw Failure{EBADF};
    return found->second;
}

long Semihosting::checked(long result, const std::string& path) {
    if (result >= 0) return result;
    if (errno != EXDEV) throw Failure{errno};
    warnings.add(module, "semihosting refused " + path +
                             (folder.is_open()
                                  ? ": a path must lead to a file in `semihosting_dir`, without "
                                    "`..`, a leading `/` or a symbolic link"
                                  : ": set `semihosting_dir` to the folder of the guest's files"));
    throw Failure{EACCES};
}

uint32_t Semihosting::open(const std::string& path, uint32_t mode) {
    // The modes are those of fopen: r, rb, r+, r+b, and the same for w and for a.
    if (mode >= 12) throw Failure{EINVAL};
    int flags = mode & 2 ? O_RDWR : mode < 4 ? O_RDONLY : O_WRONLY;
    if (mode >= 4) flags |= O_CREAT | (mode < 8 ? O_TRUNC : O_APPEND);
    File opened{File::CONSOLE};
    if (path == ":semihosting-features") {
        if (flags != O_RDONLY) throw Failure{EACCES};
        opened.kind = File::FEATURES;
    } else if (path != ":tt") {
        std::string shown = printable(path);
        opened = {File::HOST, int(checked(folder.open(path, flags), shown))};
    }
    uint32_t handle = STANDARD_STREAMS;
    while (files.count(handle)) ++handle;
    files[handle] = opened;
    return handle;
}

uint32_t Semihosting::close(uint32_t handle) {
    File closed = file(handle);
    files.erase(handle);
    return closed.kind == File::HOST ? checked(::close(closed.descriptor)) : 0;
}

uint32_t Semihosting::write(File& to, uint32_t address, uint32_t length) {
    unsigned char bytes[1024];
    try {
        while (length > 0) {
            long count = std::min<uint32_t>(length, sizeof bytes);
            move(tlm::TLM_READ_COMMAND, address, bytes, count);
            if (to.kind == File::CONSOLE)
                std::for_each(bytes, bytes + count, [&](unsigned char b) { console.write(b); });
            else
                count = checked(::write(to.descriptor, bytes, count));
            address += count;
            length -= count;
        }
    } catch (Failure failure) {
        last_error = failure.error;
    }
    return length;
}

uint32_t Semihosting::read(File& from, uint32_t address, uint32_t length) {
    unsigned char bytes[1024];
    try {
        while (length > 0) {
            long count = read_some(from, bytes, std::min<uint32_t>(length, sizeof bytes));
            move(tlm::TLM_WRITE_COMMAND, address, bytes, count);
            address += count;
            length -= count;
            // Like a terminal, the console gives a line at a time.
            if (count == 0 || (from.kind == File::CONSOLE && bytes[0] == '\n')) break;
        }
    } catch (Failure failure) {
        last_error = failure.error;
    }
    return length;
}

long Semihosting::read_some(File& from, unsigned char* bytes, unsigned count) {
    if (from.kind == File::HOST) return checked(::read(from.descriptor, bytes, count));
    std::optional<unsigned char> byte;
    if (from.kind == File::CONSOLE)
        byte = await_byte();
    else if (from.position < sizeof FEATURE_LIST)
        byte = FEATURE_LIST[from.position++];
    bytes[0] = byte.value_or(0);
    return byte.has_value();
}

std::optional<unsigned char> Semihosting::await_byte() {
    while (true) {
        std::optional<unsigned char> byte = console.read(Console::patience());
        if (byte || !console.can_read()) return byte;
        console.await_input();
    }
}

uint32_t Semihosting::length_of(File& of) {
    if (of.kind != File::HOST) return of.kind == File::FEATURES ? sizeof FEATURE_LIST : 0;
    struct stat status;
    checked(fstat(of.descriptor, &status));
    if (status.st_size > INT32_MAX) throw Failure{EFBIG};
    return status.st_size;
}

uint32_t Semihosting::exit(uint32_t reason, uint32_t status) {
    // The host keeps eight bits of a status, and a failure must not look like success.
    bool is_normal = reason == APPLICATION_EXIT;
    finish(is_normal && (status == 0 || status % 256 != 0) ? status % 256 : 1);
    return 0;
}

} // namespace tweto::models
