// Address maps in the containers that buses commonly use. `find` gives null for a hole.
#pragma once
#include <algorithm>
#include <array>
#include <cstdint>
#include <list>
#include <map>
#include <vector>

struct Window {
    uint64_t base, size;
    unsigned port;
    bool contains(uint64_t address) const { return address - base < size; }
};

class ArrayDecoder {
public:
    void add(Window window) { windows.at(count++) = window; }
    Window& at(unsigned index) { return windows[index]; }
    Window* find(uint64_t address) {
        for (unsigned i = 0; i < count; ++i)
            if (windows[i].contains(address)) return &windows[i];
        return nullptr;
    }

private:
    std::array<Window, 32> windows{};
    unsigned count = 0;
};

template <class Container> class SequenceDecoder {
public:
    void add(Window window) { windows.push_back(window); }
    Window& at(unsigned index) { return *std::next(windows.begin(), index); }
    Window* find(uint64_t address) {
        auto found = std::find_if(windows.begin(), windows.end(),
                                  [=](const Window& window) { return window.contains(address); });
        return found == windows.end() ? nullptr : &*found;
    }

private:
    Container windows;
};

using VectorDecoder = SequenceDecoder<std::vector<Window>>;
using ListDecoder = SequenceDecoder<std::list<Window>>;

class MapDecoder {
public:
    void add(Window window) { windows.emplace(window.base, window); }
    Window& at(unsigned index) { return std::next(windows.begin(), index)->second; }
    Window* find(uint64_t address) {
        auto after = windows.upper_bound(address);
        if (after == windows.begin()) return nullptr;
        Window& window = std::prev(after)->second;
        return window.contains(address) ? &window : nullptr;
    }

private:
    std::map<uint64_t, Window> windows;
};
