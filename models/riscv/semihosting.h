// The services that a 32-bit guest asks of its host by semihosting: the console, files, the clock
// and exit. They take no simulated time, apart from waiting for input, and all clocks are
// simulated.
#pragma once
#include "host_folder.h"
#include <map>
#include <optional>
#include <tweto/console.h>
#include <tweto/core.h>
#include <tweto/report.h>

namespace tweto::models {

class Semihosting {
public:
    // `folder` holds the guest's files. Without one, it has none.
    Semihosting(Core& core, const sc_core::sc_module& module, const std::string& folder);
    ~Semihosting();

    // The kernel's time must be the core's. `parameter` is usually the address of the arguments.
    uint32_t call(uint32_t operation, uint32_t parameter);

private:
    struct File {
        enum Kind { CONSOLE, FEATURES, HOST } kind;
        int descriptor = -1;
        // In the list of features.
        uint32_t position = 0;
    };
    // Ends a call with the result -1.
    struct Failure {
        int error;
    };

    uint32_t perform(uint32_t operation, uint32_t parameter);
    void move(tlm::tlm_command command, uint32_t address, void* data, unsigned length);
    uint32_t word_at(uint32_t address);
    std::string path_at(uint32_t address, uint32_t length);
    File& file(uint32_t handle);
    // The result of a call of the C library, which must not have failed.
    long checked(long result, const std::string& path = "");

    uint32_t open(const std::string& path, uint32_t mode);
    uint32_t close(uint32_t handle);
    // These two return how many bytes they did not move.
    uint32_t write(File& to, uint32_t address, uint32_t length);
    uint32_t read(File& from, uint32_t address, uint32_t length);
    // Returns 0 at the end of the file.
    long read_some(File& from, unsigned char* bytes, unsigned count);
    std::optional<unsigned char> await_byte();
    uint32_t length_of(File& of);
    uint32_t exit(uint32_t reason, uint32_t status);

    Core& core;
    const sc_core::sc_module& module;
    Console console;
    const HostFolder folder;
    std::map<uint32_t, File> files;
    int last_error = 0;
    Warnings warnings;
};

} // namespace tweto::models
