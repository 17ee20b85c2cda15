#include "rv32_isa.h"
#include <cctype>

namespace tweto::models::rv32 {
namespace {

constexpr char OPTIONAL_LETTERS[] = {'m', 'a', 'c'};

// Instructions that compilers emit for extensions that this model does not have.
const char* unmodelled_extension(uint32_t bits) {
    static constexpr struct {
        uint32_t mask, match;
        const char* name;
    } FAMILIES[] = {
        {0x0000707f, 0x00002007, "F"},      // flw
        {0x0000707f, 0x00002027, "F"},      // fsw
        {0x0000707f, 0x00003007, "D"},      // fld
        {0x0000707f, 0x00003027, "D"},      // fsd
        {0x0600007f, 0x00000053, "F"},      // Arithmetic
        {0x0600007f, 0x02000053, "D"},      //
        {0x06000073, 0x00000043, "F"},      // Multiply and add
        {0x06000073, 0x02000043, "D"},      //
        {0xffff6001, 0x00006000, "F"},      // Compressed loads and stores
        {0xffff6001, 0x00002000, "D"},      //
        {0xffc0007f, 0x00000073, "F"},      // fflags, frm and fcsr
        {0x0000007f, 0x00000057, "V"},      //
        {0xfe00107f, 0x20000033, "Zba"},    // sh1add to sh3add
        {0xfe00407f, 0x40004033, "Zbb"},    // andn, orn, xnor
        {0xfe00407f, 0x0a004033, "Zbb"},    // min, max
        {0xfe00305f, 0x60001013, "Zbb"},    // Rotations, bit counts and sign extension
        {0xfff0707f, 0x08004033, "Zbb"},    // zext.h
        {0xfff0707f, 0x69805013, "Zbb"},    // rev8
        {0x9e00305f, 0x08001013, "Zbs"},    // bclr, bext, binv, bset
        {0xfe00507f, 0x0e005033, "Zicond"}, // czero
    };
    for (const auto& family : FAMILIES)
        if ((bits & family.mask) == family.match) return family.name;
    return nullptr;
}

} // namespace

std::optional<Isa> Isa::parse(const std::string& name) {
    Isa isa;
    for (char letter : OPTIONAL_LETTERS)
        if (name.find(letter) != std::string::npos) isa = isa.with(letter);
    return isa.name() == name ? std::optional(isa) : std::nullopt;
}

std::string Isa::name() const {
    std::string name = "rv32i";
    for (char letter : OPTIONAL_LETTERS)
        if (has(letter)) name += letter;
    return name;
}

Isa Isa::with(char extension) const {
    Isa isa = *this;
    isa.letters |= 1 << (extension - 'a');
    return isa;
}

char Isa::missing(const Instruction& instruction) const {
    Op op = instruction.op;
    char needed = op == Op::illegal                 ? 'i'
                  : is_compressed(instruction.bits) ? 'c'
                  : op == Op::atomic                ? 'a'
                  : op >= Op::mul && op <= Op::remu ? 'm'
                                                    : 'i';
    return has(needed) ? 0 : needed;
}

Instruction Isa::decode(uint32_t bits) const {
    Instruction instruction = rv32::decode(bits);
    return missing(instruction) ? Instruction{bits} : instruction;
}

std::string Isa::advise(uint32_t bits, const std::string& core) const {
    if (char letter = missing(rv32::decode(bits))) {
        std::string wider = with(letter).name();
        return std::string("the instruction is of the ") + char(std::toupper(letter)) +
               " extension, which " + name() + " lacks: set `isa: " + wider + "`, or add --set " +
               core + ".isa=" + wider;
    }
    if (const char* extension = unmodelled_extension(bits))
        return std::string("the instruction is of the ") + extension +
               " extension, which no `isa` of this core has: build with -march=" + name() +
               "_zicsr -mabi=ilp32";
    return "";
}

} // namespace tweto::models::rv32
