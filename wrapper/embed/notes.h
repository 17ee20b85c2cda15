// Writes the ELF notes that `plugin/src/snapshot/images/notes.rs` describes and reads.
#pragma once
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Endian.h>

class Note {
public:
    static constexpr unsigned format = 2;

    // `owner` has at most seven characters, and more than three.
    Note(llvm::Module& module, llvm::StringRef owner) : module(module) {
        char name[8] = {};
        copy(owner, name);
        for (uint32_t word : {uint32_t(owner.size() + 1), 0u, format}) add(word);
        for (char* half : {name, name + 4}) add(llvm::support::endian::read32le(half));
    }

    void add(uint32_t number) { words.push_back(llvm::ConstantInt::get(word(), number)); }

    // Adds the distance from the word itself to `target`.
    void add(llvm::Constant* target) { words.push_back(target); }

    llvm::GlobalVariable* finish(llvm::StringRef name, llvm::StringRef section) {
        using namespace llvm;
        words[1] = ConstantInt::get(word(), 4 * (words.size() - header_words));
        auto* type = ArrayType::get(word(), words.size());
        auto* note =
            new GlobalVariable(module, type, true, GlobalValue::PrivateLinkage, nullptr, name);
        auto* wide = Type::getInt64Ty(module.getContext());
        for (auto [index, target] : enumerate(words)) {
            if (!target->getType()->isPointerTy()) continue;
            // Unless this is in bounds, LLVM expects a dynamic relocation and makes notes writable.
            auto* here =
                ConstantExpr::getInBoundsGetElementPtr(word(), note, ConstantInt::get(wide, index));
            auto* distance = ConstantExpr::getSub(ConstantExpr::getPtrToInt(target, wide),
                                                  ConstantExpr::getPtrToInt(here, wide));
            target = ConstantExpr::getTrunc(distance, word());
        }
        note->setInitializer(ConstantArray::get(type, words));
        note->setSection(section);
        note->setAlignment(Align(4));
        return note;
    }

private:
    static constexpr size_t header_words = 5;

    llvm::IntegerType* word() const { return llvm::Type::getInt32Ty(module.getContext()); }

    llvm::Module& module;
    llvm::SmallVector<llvm::Constant*, 32> words;
};
