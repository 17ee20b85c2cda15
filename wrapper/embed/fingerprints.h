// Hashes that let a later build of the program use code that was specialised from this one.
// `protocol/src/symbols.rs` describes the table that they go into.
//
// A function's hash covers all that its bitcode says, and nothing that depends on the rest of the
// unit: types count by their structure, symbols by their names, and literals by their content.
#pragma once
#include "probes.h"
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>
#include <unordered_set>

namespace fingerprints {

using namespace llvm;

class Hash {
public:
    void add(uint64_t word) { words.push_back(word); }
    void add(StringRef text) { add(xxh3_64bits(text)); }
    void add(const APInt& number) {
        words.append(number.getRawData(), number.getRawData() + number.getNumWords());
    }
    template <class Range> void add_all(const Range& numbers) {
        for (auto number : numbers) add(uint64_t(number));
    }
    uint64_t finish() const {
        return xxh3_64bits({reinterpret_cast<const uint8_t*>(words.data()), 8 * words.size()});
    }

private:
    SmallVector<uint64_t, 16> words;
};

// LLVM packs an instruction's alignment, ordering, predicate, calling convention and the like into
// one field, which it shows only to subclasses.
struct Packed : Value {
    static unsigned of(const Value& value) { return (value.*&Packed::getSubclassDataFromValue)(); }
};

class Table {
public:
    explicit Table(Module& copy) : file(sys::path::filename(copy.getSourceFileName())) {
        copy.getMDKindNames(kinds);
    }

    // Each symbol of the copy must be added, in order. The `original` still has its initialiser.
    void add_symbol(const GlobalValue& symbol, const GlobalValue* original) {
        auto* variable = dyn_cast_or_null<GlobalVariable>(original);
        bool is_literal = variable && variable->hasPrivateLinkage() && variable->isConstant() &&
                          isa<ConstantData>(variable->getInitializer());
        Hash hash;
        is_literal ? hash.add(of(variable->getInitializer())) : hash.add(symbol.getName());
        if (original && original->hasLocalLinkage()) hash.add(file);
        uint64_t name = hash.finish();
        while (!taken.insert(name).second) ++name;
        words.push_back(names[&symbol] = name);
    }

    // Then each function, in order.
    void add_function(const Function& function) {
        Hash body, lines;
        body.add(signature(function));
        if (function.hasPersonalityFn()) body.add(of(function.getPersonalityFn()));
        lines.add(of(function.getSubprogram()));
        locals.clear();
        for (const Argument& argument : function.args()) number(argument);
        for (const BasicBlock& block : function) {
            number(block);
            for (const Instruction& instruction : block) number(instruction);
        }
        for (const Instruction& instruction : instructions(function)) {
            add_instruction(body, instruction);
            lines.add(of(instruction.getDebugLoc().get()));
        }
        auto [first, count] = probes::counters_of(function);
        words.insert(words.end(),
                     {body.finish(), signature(function), lines.finish(), first | count << 32});
    }

    std::vector<uint64_t> words;

private:
    void number(const Value& local) { locals.try_emplace(&local, locals.size()); }

    void add_instruction(Hash& hash, const Instruction& instruction) {
        add_operation(hash, instruction);
        hash.add(Packed::of(instruction));
        hash.add(getAtomicSyncScopeID(&instruction).value_or(0));
        if (auto* local = dyn_cast<AllocaInst>(&instruction)) {
            hash.add(of(local->getAllocatedType()));
        } else if (auto* phi = dyn_cast<PHINode>(&instruction)) {
            for (const BasicBlock* block : phi->blocks()) hash.add(of(block));
        } else if (auto* shuffle = dyn_cast<ShuffleVectorInst>(&instruction)) {
            hash.add_all(shuffle->getShuffleMask());
        } else if (auto* extract = dyn_cast<ExtractValueInst>(&instruction)) {
            hash.add_all(extract->indices());
        } else if (auto* insert = dyn_cast<InsertValueInst>(&instruction)) {
            hash.add_all(insert->indices());
        } else if (auto* call = dyn_cast<CallBase>(&instruction)) {
            hash.add(of(call->getFunctionType()));
            hash.add(of(call->getAttributes()));
            for (const auto& bundle : call->bundle_op_infos()) {
                hash.add(bundle.Tag->getKey());
                hash.add(bundle.End);
            }
        }
        SmallVector<std::pair<unsigned, MDNode*>> attached;
        instruction.getAllMetadataOtherThanDebugLoc(attached);
        for (auto [kind, node] : attached) {
            if (kinds[kind] == probes::number_name) continue;
            hash.add(kinds[kind]);
            hash.add(of(node));
        }
    }

    void add_operation(Hash& hash, const User& user) {
        hash.add_all(std::array{user.getValueID(), Operator::getOpcode(&user),
                                user.getRawSubclassOptionalData(), user.getNumOperands()});
        hash.add(of(user.getType()));
        for (const Value* operand : user.operand_values()) hash.add(of(operand));
        if (auto* step = dyn_cast<GEPOperator>(&user)) hash.add(of(step->getSourceElementType()));
    }

    // What a caller may know of the function without its body.
    uint64_t signature(const Function& function) {
        Hash hash;
        hash.add_all(std::array<uint64_t, 5>{
            names.lookup(&function), function.getLinkage(), function.getCallingConv(),
            of(function.getFunctionType()), of(function.getAttributes())});
        return hash.finish();
    }

    // A node that refers to itself finds a zero there.
    template <class Fill> uint64_t remembered(const void* thing, Fill fill) {
        if (auto [found, is_new] = known.try_emplace(thing, 0); !is_new || !thing)
            return found->second;
        Hash hash;
        fill(hash);
        return known[thing] = hash.finish();
    }

    uint64_t of(const Value* value) {
        if (isa<Instruction, Argument, BasicBlock>(value)) return locals.lookup(value);
        return remembered(value, [&](Hash& hash) {
            if (auto* symbol = dyn_cast<GlobalValue>(value)) {
                auto* function = dyn_cast<Function>(symbol);
                hash.add(function ? signature(*function) : names.lookup(symbol));
                hash.add(symbol->isThreadLocal());
            } else if (auto* assembly = dyn_cast<InlineAsm>(value)) {
                hash.add(assembly->getAsmString());
                hash.add(assembly->getConstraintString());
                hash.add_all(std::array<unsigned, 4>{assembly->hasSideEffects(),
                                                     assembly->isAlignStack(), assembly->canThrow(),
                                                     assembly->getDialect()});
            } else if (auto* wrapped = dyn_cast<MetadataAsValue>(value)) {
                hash.add(of(wrapped->getMetadata()));
            } else {
                add_operation(hash, *cast<Constant>(value));
                if (auto* integer = dyn_cast<ConstantInt>(value)) hash.add(integer->getValue());
                if (auto* real = dyn_cast<ConstantFP>(value))
                    hash.add(real->getValue().bitcastToAPInt());
                if (auto* data = dyn_cast<ConstantDataSequential>(value))
                    hash.add(data->getRawDataValues());
            }
        });
    }

    uint64_t of(const Type* type) {
        return remembered(type, [&](Hash& hash) {
            hash.add(type->getTypeID());
            hash.add(type->getPrimitiveSizeInBits().getKnownMinValue());
            if (type->isPointerTy()) hash.add(type->getPointerAddressSpace());
            if (type->isArrayTy()) hash.add(type->getArrayNumElements());
            if (type->isFunctionTy()) hash.add(type->isFunctionVarArg());
            if (auto* vector = dyn_cast<FixedVectorType>(type)) hash.add(vector->getNumElements());
            if (auto* structure = dyn_cast<StructType>(type)) hash.add(structure->isPacked());
            for (const Type* part : type->subtypes()) hash.add(of(part));
        });
    }

    uint64_t of(AttributeList list) {
        return remembered(list.getRawPointer(), [&](Hash& hash) {
            for (unsigned index : list.indexes())
                for (Attribute attribute : list.getAttributes(index)) {
                    hash.add(index);
                    if (attribute.isTypeAttribute())
                        hash.add_all(std::array<uint64_t, 2>{attribute.getKindAsEnum(),
                                                             of(attribute.getValueAsType())});
                    else
                        hash.add(attribute.getAsString());
                }
        });
    }

    uint64_t of(const Metadata* data) {
        return remembered(data, [&](Hash& hash) {
            hash.add(data->getMetadataID());
            if (auto* text = dyn_cast<MDString>(data)) hash.add(text->getString());
            if (auto* value = dyn_cast<ValueAsMetadata>(data)) hash.add(of(value->getValue()));
            if (auto* place = dyn_cast<DILocation>(data)) hash.add(place->getLine());
            if (auto* function = dyn_cast<DISubprogram>(data)) hash.add(function->getLine());
            if (auto* node = dyn_cast<MDNode>(data))
                for (const MDOperand& operand : node->operands()) hash.add(of(operand.get()));
        });
    }

    StringRef file;
    SmallVector<StringRef> kinds;
    std::unordered_set<uint64_t> taken;
    DenseMap<const GlobalValue*, uint64_t> names;
    DenseMap<const Value*, uint64_t> locals;
    DenseMap<const void*, uint64_t> known;
};

} // namespace fingerprints
