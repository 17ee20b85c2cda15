// Which functions of sc_bv and sc_lv the wrapper's pass treats specially, by their mangled names.
#pragma once
#include <initializer_list>
#include <string_view>

namespace tweto {

// What follows `Template<sc_bv_base>::` or `Template<sc_lv_base>::` in `name`, or nothing.
inline std::string_view vector_member(std::string_view name, std::string_view mangled_template) {
    auto skip = [&](std::string_view start) {
        const bool is_there = name.substr(0, start.size()) == start;
        if (is_there) name.remove_prefix(start.size());
        return is_there;
    };
    const bool is_member = (skip("_ZN5sc_dt") || skip("_ZNK5sc_dt")) && skip(mangled_template) &&
                           (skip("INS_10sc_bv_baseEE") || skip("INS_10sc_lv_baseEE"));
    return is_member ? name : "";
}

// These go a bit at a time. `vectors.h` has better bodies, which can only replace a call.
inline bool must_stay_a_call(std::string_view name) {
    for (auto member : {"8get_wordEi", "9get_cwordEi", "8set_wordEij", "9set_cwordEij"})
        if (vector_member(name, "11sc_subref_r") == member) return true;
    for (auto member : {"10and_reduceEv", "9or_reduceEv", "10xor_reduceEv"})
        if (vector_member(name, "8sc_proxy") == member) return true;
    return false;
}

// The headers define the operators of vectors, but leave it to the library to compile them, so a
// model has no bitcode for those that it does not inline. Those that can report a value or a text
// are left out, since a report names the source file from which its code was built.
inline bool is_worth_a_copy(std::string_view name) {
    const std::string_view member = vector_member(name, "8sc_proxy");
    auto has = [&](std::string_view part) { return member.find(part) != member.npos; };
    const bool is_of_bits = name.find("INS_10sc_bv_baseEE") != name.npos;
    return !member.empty() && member[0] != 'D' && !must_stay_a_call(name) && !has("EPK") &&
           !has("to_string") && !has("print") && !has("scan") && (is_of_bits || !has("to_"));
}

} // namespace tweto
