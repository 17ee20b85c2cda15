#include "timing.h"
#include <algorithm>
using namespace sc_core;

Specification Specification::example() {
    sc_time cycle(1, SC_NS);
    Specification specification{{4, 4, 1 << 14, 1 << 7}, cycle, 18 * cycle, 14 * cycle, {}};
    auto rule = [&](Rule::Scope scope, Command earlier, Command later, unsigned cycles) {
        specification.rules.push_back({scope, earlier, later, cycles * cycle});
    };
    rule(Rule::BANK, ACTIVATE, ACTIVATE, 46);
    rule(Rule::GROUP, ACTIVATE, ACTIVATE, 6);
    rule(Rule::DEVICE, ACTIVATE, ACTIVATE, 4);
    rule(Rule::BANK, PRECHARGE, ACTIVATE, 14);
    rule(Rule::BANK, ACTIVATE, PRECHARGE, 32);
    rule(Rule::BANK, READ, PRECHARGE, 8);
    rule(Rule::BANK, WRITE, PRECHARGE, 29);
    for (Command access : {READ, WRITE}) {
        rule(Rule::BANK, ACTIVATE, access, 14);
        rule(Rule::GROUP, access, access, 6);
        rule(Rule::DEVICE, access, access, 4);
    }
    rule(Rule::DEVICE, READ, WRITE, 10);
    rule(Rule::GROUP, WRITE, READ, 22);
    rule(Rule::DEVICE, WRITE, READ, 17);
    return specification;
}

RuleChecker::RuleChecker(const Specification& specification) : specification(specification) {
    for (const Rule& rule : specification.rules) rules_for[rule.later].push_back(rule);
    for (auto& scopes : last)
        for (auto& times : scopes) times.resize(specification.geometry.banks());
}

unsigned RuleChecker::unit(Rule::Scope scope, unsigned bank) const {
    if (scope == Rule::BANK) return bank;
    return scope == Rule::GROUP ? bank / specification.geometry.banks_per_group : 0;
}

sc_time RuleChecker::earliest(Command command, unsigned bank) const {
    sc_time time = std::max(sc_time_stamp(), bus_free);
    for (const Rule& rule : rules_for[command])
        time =
            std::max(time, last[rule.earlier][rule.scope][unit(rule.scope, bank)] + rule.distance);
    return time;
}

void RuleChecker::note(Command command, unsigned bank) {
    for (Rule::Scope scope : {Rule::BANK, Rule::GROUP, Rule::DEVICE})
        last[command][scope][unit(scope, bank)] = sc_time_stamp();
    bus_free = sc_time_stamp() + specification.cycle;
}
