// When a DRAM command may be issued. The rules are data, as if read from a configuration file.
#pragma once
#include <systemc>
#include <vector>

enum Command { ACTIVATE, READ, WRITE, PRECHARGE, COMMANDS };

struct Geometry {
    unsigned groups, banks_per_group, rows, columns;
    unsigned banks() const { return groups * banks_per_group; }
};

// The least time from one command to another within a scope.
struct Rule {
    enum Scope { BANK, GROUP, DEVICE } scope;
    Command earlier, later;
    sc_core::sc_time distance;
};

struct Specification {
    Geometry geometry;
    sc_core::sc_time cycle, read_latency, write_latency;
    std::vector<Rule> rules;
    static Specification example();
};

struct Checker {
    virtual ~Checker() = default;
    virtual sc_core::sc_time earliest(Command command, unsigned bank) const = 0;
    virtual void note(Command command, unsigned bank) = 0;
};

class RuleChecker : public Checker {
public:
    explicit RuleChecker(const Specification& specification);
    sc_core::sc_time earliest(Command command, unsigned bank) const override;
    void note(Command command, unsigned bank) override;

private:
    unsigned unit(Rule::Scope scope, unsigned bank) const;
    const Specification& specification;
    std::vector<Rule> rules_for[COMMANDS];
    // When each command was last issued, by scope and then by bank or group.
    std::vector<sc_core::sc_time> last[COMMANDS][3];
    sc_core::sc_time bus_free;
};
