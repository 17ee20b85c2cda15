// Which of the extensions M, A and C a core has.
#pragma once
#include "rv32_decoder.h"
#include <cstdint>
#include <optional>
#include <string>

namespace tweto::models::rv32 {

class Isa {
public:
    // "rv32i", and then any of "m", "a" and "c" in that order.
    static std::optional<Isa> parse(const std::string& name);

    std::string name() const;
    bool has(char extension) const { return letters >> (extension - 'a') & 1; }
    uint32_t misa() const { return 1 << 30 | letters; }

    // An instruction of an extension that is absent decodes as illegal.
    Instruction decode(uint32_t bits) const;
    // What an illegal instruction needs, and how the core called `core` can get it. Empty if it
    // belongs to no common extension.
    std::string advise(uint32_t bits, const std::string& core) const;

private:
    Isa with(char extension) const;
    // An extension that the instruction needs and that is absent, or 0.
    char missing(const Instruction& instruction) const;

    uint32_t letters = 1 << ('i' - 'a');
};

} // namespace tweto::models::rv32
