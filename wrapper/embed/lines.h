// Decides what the embedded bitcode says of its source.
//
// With -g it keeps every line, and what was inlined there, for gdb. Without it keeps what the
// report needs: the lines of calls, and whose code each instruction is. It never keeps a type, a
// variable or a column. The optimiser has its own use for columns.
#pragma once
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace lines {
using namespace llvm;

enum class Author { User, SystemC, Standard };

inline std::string path_of(const DIFile& file) {
    StringRef name = file.getFilename(), folder = file.getDirectory();
    return name.starts_with("/") || folder.empty() ? name.str() : (folder + "/" + name).str();
}

// `bridge/src/origin.rs` knows the same folders.
inline Author author_of(StringRef path) {
    for (auto folder : {"tlm_core/tlm_", "tlm_utils/", "sysc/kernel/", "sysc/communication/",
                        "sysc/tracing/", "sysc/utils/", "sysc/datatypes/"})
        if (path.contains(folder)) return Author::SystemC;
    for (auto folder : {"include/c++/", "lib/clang/", "/usr/include/"})
        if (path.contains(folder)) return Author::Standard;
    return Author::User;
}

// Makes the new debug information from the old.
class Reducer {
public:
    Reducer(Module& module, DICompileUnit& old)
        : context(module.getContext()), builder(module),
          keeps_all(old.getEmissionKind() != DICompileUnit::NoDebug) {
        // Only a full unit gives the debugger the mangled names of inlined functions.
        builder.createCompileUnit(dwarf::DW_LANG_C_plus_plus_14, file(old.getFile()).reduced,
                                  "tweto", true, "", 0, "", DICompileUnit::FullDebug, 0, false,
                                  false, DICompileUnit::DebugNameTableKind::None);
        type = builder.createSubroutineType(builder.getOrCreateTypeArray({}));
    }

    ~Reducer() { builder.finalize(); }

    DISubprogram* function(DISubprogram* old) {
        DISubprogram*& reduced = functions[old];
        if (reduced) return reduced;
        DIFile* place = file(old->getFile()).reduced;
        return reduced = builder.createFunction(
                   place, old->getName(), keeps_all ? old->getLinkageName() : "", place,
                   old->getLine(), type, old->getScopeLine(), DINode::FlagZero,
                   DISubprogram::SPFlagDefinition | DISubprogram::SPFlagOptimized);
    }

    // Null if the function itself says as much.
    DILocation* location(DILocation* old, bool is_call) {
        SmallVector<DILocation*> frames = kept_frames(old);
        bool has_lines = keeps_all || is_call;
        if (!has_lines && frames.size() == 1) return nullptr;
        DILocation* outer = nullptr;
        for (DILocation* frame : reverse(frames)) {
            DISubprogram* owner = function(frame->getScope()->getSubprogram());
            DILocalScope* scope = owner;
            // A body may include another file, such as a table of instructions.
            DIFile* place = file(frame->getFile()).reduced;
            if (has_lines && place != owner->getFile())
                scope = DILexicalBlockFile::get(context, owner, place, 0);
            unsigned line = has_lines ? frame->getLine() : owner->getLine();
            outer = DILocation::get(context, line, 0, scope, outer);
        }
        return outer;
    }

private:
    struct File {
        DIFile* reduced = nullptr;
        Author author = Author::User;
    };

    // Without -g, an object does not depend on the folder that it was compiled in.
    File file(DIFile* old) {
        File& known = files[old];
        if (known.reduced) return known;
        if (!old) return known = {builder.createFile("<unknown>", "")};
        std::string path = path_of(*old);
        known.author = author_of(path);
        known.reduced =
            known.author == Author::User
                ? builder.createFile(old->getFilename(), keeps_all ? old->getDirectory() : "")
                : builder.createFile(path, "");
        return known;
    }

    // Innermost first. Without -g: one frame of SystemC's, one of the user's and the function's
    // own.
    SmallVector<DILocation*> kept_frames(DILocation* frame) {
        SmallVector<DILocation*> frames;
        for (bool has_user = false; frame; frame = frame->getInlinedAt()) {
            Author author = file(frame->getFile()).author;
            bool is_telling = author == Author::User ? !std::exchange(has_user, true)
                                                     : author == Author::SystemC && frames.empty();
            if (keeps_all || is_telling || !frame->getInlinedAt()) frames.push_back(frame);
        }
        return frames;
    }

    LLVMContext& context;
    DIBuilder builder;
    bool keeps_all;
    DISubroutineType* type = nullptr;
    DenseMap<DIFile*, File> files;
    DenseMap<DISubprogram*, DISubprogram*> functions;
};

inline void reduce(Module& module) {
    std::vector<std::pair<Function*, DISubprogram*>> functions;
    std::vector<std::pair<Instruction*, DILocation*>> instructions;
    for (Function& function : module) {
        if (function.isDeclaration() || !function.getSubprogram()) continue;
        functions.emplace_back(&function, function.getSubprogram());
        for (Instruction& instruction : llvm::instructions(function))
            if (instruction.getDebugLoc() && !isa<DbgInfoIntrinsic>(instruction))
                instructions.emplace_back(&instruction, instruction.getDebugLoc().get());
    }
    StripDebugInfo(module);
    if (functions.empty()) return;
    Reducer reducer(module, *functions[0].second->getUnit());
    for (auto [function, old] : functions) function->setSubprogram(reducer.function(old));
    for (auto [instruction, old] : instructions) {
        bool is_call = isa<CallBase>(instruction) && !isa<IntrinsicInst>(instruction);
        instruction->setDebugLoc(reducer.location(old, is_call));
    }
}

} // namespace lines

inline void reduce_debug_information(llvm::Module& copy) { lines::reduce(copy); }
