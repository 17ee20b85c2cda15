// A model's parameter: its type, its limits, and how it is set from text.
#pragma once
#include "frequency.h"
#include "report.h"
#include <cmath>
#include <functional>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

namespace tweto {
inline namespace v1 {

// Values travel as text that `tweto` has checked: integers in decimal, times in picoseconds,
// frequencies in hertz, and booleans as "true" or "false".
struct Parameter {
    std::string name, help, type, initial, minimum, maximum;
    std::vector<std::string> choices;
    bool is_required = false;
    std::function<void(void* config, const std::string& text, const Parameter&)> assign;

    Parameter& required() {
        is_required = true;
        return *this;
    }

    // These take the C++ value: a number, an `sc_time` or a `Frequency`.
    template <class T> Parameter& at_least(const T& value) {
        minimum = to_text(value);
        return *this;
    }
    template <class T> Parameter& at_most(const T& value) {
        maximum = to_text(value);
        return *this;
    }

    // An integer that is shown in hexadecimal, or in KiB and MiB.
    Parameter& address() { return shown_as("address"); }
    Parameter& size() { return shown_as("size"); }
    // A string that names a file, relative to the platform file. The model gets an absolute path.
    Parameter& path() { return shown_as("path"); }
    // The same for a folder, which must exist.
    Parameter& folder() { return shown_as("folder"); }

    // The words that a string may be, or the names of an enum's values from zero up.
    Parameter& one_of(std::vector<std::string> words) {
        choices = std::move(words);
        if (type == "enum") initial = choices.at(std::stoul(initial));
        return shown_as("choice");
    }

    template <class T> static std::string to_text(const T& value) {
        if constexpr (std::is_same_v<T, bool>)
            return value ? "true" : "false";
        else if constexpr (std::is_integral_v<T>)
            return std::to_string(value);
        else if constexpr (std::is_enum_v<T>)
            return std::to_string(static_cast<long long>(value));
        else if constexpr (std::is_floating_point_v<T>)
            return format("%.17g", static_cast<double>(value));
        else if constexpr (std::is_same_v<T, sc_core::sc_time>)
            return std::to_string(value.value());
        else if constexpr (std::is_same_v<T, Frequency>)
            return to_text(value.hertz);
        else
            return value;
    }

    template <class T> T from_text(const std::string& text) const {
        if constexpr (std::is_same_v<T, bool>) {
            return text == "true";
        } else if constexpr (std::is_integral_v<T>) {
            return std::is_signed_v<T> ? T(std::stoll(text)) : T(std::stoull(text));
        } else if constexpr (std::is_enum_v<T>) {
            for (size_t index = 0; index < choices.size(); ++index)
                if (choices[index] == text) return T(index);
            return T(std::stoll(text));
        } else if constexpr (std::is_floating_point_v<T>) {
            return T(std::stod(text));
        } else if constexpr (std::is_same_v<T, sc_core::sc_time>) {
            return sc_core::sc_time::from_value(std::stoull(text));
        } else if constexpr (std::is_same_v<T, Frequency>) {
            return {std::stod(text)};
        } else {
            return text;
        }
    }

    template <class T> void set_type() {
        if constexpr (std::is_same_v<T, bool>) {
            type = "boolean";
        } else if constexpr (std::is_integral_v<T>) {
            type = "integer";
            at_least(std::numeric_limits<T>::min()).at_most(std::numeric_limits<T>::max());
        } else if constexpr (std::is_enum_v<T>) {
            type = "enum";
        } else if constexpr (std::is_floating_point_v<T>) {
            type = "real";
        } else if constexpr (std::is_same_v<T, sc_core::sc_time>) {
            type = "time";
        } else if constexpr (std::is_same_v<T, Frequency>) {
            type = "frequency";
        } else {
            static_assert(std::is_same_v<T, std::string>,
                          "a parameter is a bool, a number, an enum, a std::string, an sc_time or "
                          "a tweto::Frequency");
            type = "string";
        }
    }

private:
    Parameter& shown_as(const char* refined) {
        type = refined;
        return *this;
    }
};

} // namespace v1
} // namespace tweto
