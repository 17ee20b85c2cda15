// Casts among classes with virtual, repeated and private bases, also while they are being built.
#pragma once
#include "checks.h"
#include "helpers/casts.h"
#include <typeinfo>

namespace {

struct Root;
void cast_every_way(const Root* object);

struct Root {
    virtual ~Root() = default;
};
struct Left : virtual Root {
    long left = 0;
    Left() { cast_every_way(this); }
};
struct Right : virtual Root {
    long right = 0;
    Right() { cast_every_way(this); }
};
struct Diamond : Left, Right {};
struct Mirrored : Right, Left {};
struct Once : Root {};
struct Again : Root {};
struct Twice : Once, Again {};
struct Hidden : private Once {
    const Root* root() const { return this; }
};

// The second round finds the answers of the first.
void cast_every_way(const Root* object) {
    for (int round = 0; round < 2; ++round)
        for (auto* to : {&typeid(Left), &typeid(Right), &typeid(Diamond), &typeid(Mirrored),
                         &typeid(Once), &typeid(Again), &typeid(Twice), &typeid(Hidden)})
            EXPECT(tweto::cast_from_memory(object, &typeid(Root), to, -1) ==
                   tweto::real::cast(object, &typeid(Root), to, -1));
}

void check_casts() {
    auto is_remembered = [](const tweto::Answer& answer) { return answer.vtable != 0; };
    const Once once;
    // Until the images are known, every class may belong to a library that can be replaced.
    cast_every_way(&once);
    EXPECT(std::none_of(tweto::answers, std::end(tweto::answers), is_remembered));
    tweto::remember_images();
    const Diamond diamond;
    const Mirrored mirrored;
    const Twice twice;
    const Hidden hidden;
    const Root* objects[] = {&diamond,
                             &mirrored,
                             &once,
                             hidden.root(),
                             static_cast<const Once*>(&twice),
                             static_cast<const Again*>(&twice)};
    for (const Root* object : objects) cast_every_way(object);
    EXPECT(std::any_of(tweto::answers, std::end(tweto::answers), is_remembered));
}

} // namespace
