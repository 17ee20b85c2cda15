// Keeps the source lines of the module being built valid. `src/llvm/shim.rs` declares these.
#include <llvm-c/Core.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>

using namespace llvm;

namespace {

constexpr char units_name[] = "llvm.dbg.cu";

// A debugger passes over line 0, and would show the line of whatever came before.
constexpr unsigned no_line = 1;

DISubprogram* invent(Module& module, StringRef symbol, StringRef file_name) {
    auto* unit = cast<DICompileUnit>(module.getNamedMetadata(units_name)->getOperand(0));
    DIBuilder builder(module, false, unit);
    DIFile* file = builder.createFile(file_name, "");
    auto* type = builder.createSubroutineType(builder.getOrCreateTypeArray({}));
    return builder.createFunction(file, symbol, symbol, file, no_line, type, no_line,
                                  DINode::FlagZero,
                                  DISubprogram::SPFlagDefinition | DISubprogram::SPFlagOptimized);
}

} // namespace

extern "C" {

// Makes the unit of the functions that come without one.
void tweto_start_lines(LLVMModuleRef handle) {
    Module& module = *unwrap(handle);
    module.addModuleFlag(Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
    module.addModuleFlag(Module::Max, "Dwarf Version", 4);
    DIBuilder builder(module);
    builder.createCompileUnit(dwarf::DW_LANG_C_plus_plus_14, builder.createFile("<tweto>", ""),
                              "tweto", true, "", 0, "", DICompileUnit::FullDebug, 0, false, false,
                              DICompileUnit::DebugNameTableKind::None);
    builder.finalize();
}

// An instruction without a location gets that of its function.
void tweto_locate(LLVMValueRef value) {
    auto* instruction = unwrap<Instruction>(value);
    DISubprogram* owner = instruction->getFunction()->getSubprogram();
    if (owner && !instruction->getDebugLoc())
        instruction->setDebugLoc(DILocation::get(owner->getContext(), owner->getLine(), 0, owner));
}

// Gives an imported function its mangled name, and every instruction a location. If it has no
// source file, or if `replaces`, it claims to be in `file`.
void tweto_complete_lines(LLVMValueRef value, const char* symbol, const char* file, bool replaces) {
    Function& function = *unwrap<Function>(value);
    Module& module = *function.getParent();
    if (replaces || !function.getSubprogram()) {
        stripDebugInfo(function);
        function.setSubprogram(invent(module, symbol, file));
    }
    DISubprogram* own = function.getSubprogram();
    own->replaceLinkageName(MDString::get(module.getContext(), symbol));
    NamedMDNode* units = module.getNamedMetadata(units_name);
    if (!is_contained(units->operands(), own->getUnit())) units->addOperand(own->getUnit());
    for (Instruction& instruction : instructions(function)) tweto_locate(wrap(&instruction));
}

// Returns what is wrong with the code, or null. Source lines that are wrong are only dropped.
char* tweto_verify(LLVMModuleRef module, bool* has_dropped_lines) {
    std::string faults;
    raw_string_ostream stream(faults);
    if (verifyModule(*unwrap(module), &stream, has_dropped_lines))
        return LLVMCreateMessage(faults.c_str());
    if (*has_dropped_lines) StripDebugInfo(*unwrap(module));
    return nullptr;
}
}
