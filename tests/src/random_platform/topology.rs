//! Grows a platform: initiators and clusters of them, one root router, and a tree below it.

use std::iter;
use std::ops::RangeInclusive;

use fastrand::Rng;

use super::classes::{self, pick};
use super::module::{Module, Storage};

/// Levels of routers below the root.
const MAX_DEPTH: u32 = 2;
/// Instances in a crowd of one class. With its siblings, a crowd must fit an `ArrayDecoder`.
const CROWD: RangeInclusive<u32> = 12..=20;
/// Shared among all initiators, so every platform runs for about as long.
const TRANSACTIONS: u32 = 60_000;
const QUIET_TRANSACTIONS: u32 = 400_000;
const PAGE: u32 = 0x40;

/// The definitions of the class `Platform` and of the modules that it contains.
pub(super) fn generate(seed: u64) -> String {
    let mut generator = Generator::new(Rng::with_seed(seed));
    generator.platform();
    generator.modules.iter().map(Module::to_string).collect()
}

/// A target socket, as a C++ expression, and the number of bytes behind it.
struct Region {
    socket: String,
    size: u32,
}

/// A router whose outputs are bound.
struct Router {
    access: String,
    size: u32,
}

impl Router {
    fn input(&self, index: u32) -> String {
        format!("{}input({index})", self.access)
    }

    fn into_region(self) -> Region {
        Region { socket: self.input(0), size: self.size }
    }
}

struct Generator {
    rng: Rng,
    /// Classes are drawn once and reused, which bounds the compile time and repeats classes.
    target_classes: Vec<String>,
    router_classes: Vec<String>,
    initiator_classes: Vec<String>,
    /// Each after the modules that it contains.
    modules: Vec<Module>,
    modules_started: u32,
}

impl Generator {
    fn new(mut rng: Rng) -> Self {
        Self {
            target_classes: (0..5).map(|_| classes::target(&mut rng)).collect(),
            router_classes: (0..3).map(|_| classes::router(&mut rng)).collect(),
            initiator_classes: (0..3).map(|_| classes::thread_initiator(&mut rng)).collect(),
            modules: Vec::new(),
            modules_started: 0,
            rng,
        }
    }

    fn platform(&mut self) {
        let mut platform = Module::new("Platform");
        let quantum = pick(&mut self.rng, &[0, 50, 1000, 100_000]);
        platform.add_statement(format!("set_quantum({quantum})"));
        self.quiet_lane(&mut platform);

        let copies = if self.one_in(3) { self.rng.u32(CROWD) } else { self.rng.u32(1..=2) };
        let mut initiators = vec![self.initiator_class(); copies as usize];
        for _ in 0..self.rng.u32(0..=2) {
            initiators.push(self.initiator_class());
        }
        if self.rng.bool() {
            initiators.push(classes::method_initiator(&mut self.rng));
        }
        let direct = initiators.len() as u32;
        let inputs = direct + self.rng.u32(0..=2);
        let transactions = TRANSACTIONS / inputs;

        let root = self.tree(&mut platform, inputs, 0);
        for (index, class) in (0..).zip(&initiators) {
            self.initiator(&mut platform, class, transactions, root.size, &root.input(index));
        }
        for index in direct..inputs {
            let class = self.cluster(transactions, root.size);
            let cluster = self.child(&mut platform, &class, &[]);
            platform.add_statement(format!("{cluster}out.bind({})", root.input(index)));
        }
        self.modules.push(platform);
    }

    /// Adds an initiator with a router and targets of its own, whose loop calls no native code for
    /// long stretches and so runs watched. It comes first, where the planner favours its knobs.
    fn quiet_lane(&mut self, parent: &mut Module) {
        let (class, count) = (classes::quiet_target(&mut self.rng), self.rng.u32(2..=3));
        let regions = self.targets_of(parent, &class, count);
        let class = classes::quiet_router(&mut self.rng);
        let router = self.router(parent, &class, 1, &regions);
        let class = classes::quiet_initiator(&mut self.rng);
        self.initiator(parent, &class, QUIET_TRANSACTIONS, router.size, &router.input(0));
    }

    /// Adds a router and everything below it to `parent`.
    fn tree(&mut self, parent: &mut Module, inputs: u32, depth: u32) -> Router {
        let mut regions = Vec::new();
        for _ in 0..self.rng.u32(1..=3) {
            match self.rng.u32(0..4) {
                0 if depth < MAX_DEPTH => {
                    regions.push(self.tree(parent, 1, depth + 1).into_region())
                }
                1 if depth < MAX_DEPTH => regions.extend(self.subsystems(parent, depth + 1)),
                _ => regions.extend(self.targets(parent, 1)),
            }
        }
        if depth == 0 {
            regions.extend(self.subsystems(parent, 1));
        }
        if self.one_in(5) {
            let count = self.rng.u32(CROWD);
            regions.extend(self.targets(parent, count));
        }
        self.rng.shuffle(&mut regions);
        let class = pick(&mut self.rng, &self.router_classes).clone();
        self.router(parent, &class, inputs, &regions)
    }

    /// Defines a module with a tree behind its target socket, and adds instances to `parent`.
    fn subsystems(&mut self, parent: &mut Module, depth: u32) -> Vec<Region> {
        let mut subsystem = self.new_module("Subsystem");
        subsystem.add_socket("tlm::tlm_target_socket<>", "in");
        let router = self.tree(&mut subsystem, 1, depth);
        subsystem.add_statement(format!("in.bind({})", router.input(0)));
        let class = self.define(subsystem);
        (0..self.rng.u32(1..=2))
            .map(|_| Region { socket: self.child(parent, &class, &[]) + "in", size: router.size })
            .collect()
    }

    /// Defines a module whose initiators share a private target and the socket to `span` bytes.
    fn cluster(&mut self, transactions: u32, span: u32) -> String {
        let mut cluster = self.new_module("Cluster");
        cluster.add_socket("tlm::tlm_initiator_socket<>", "out");
        let mut regions = self.targets(&mut cluster, 1);
        regions.push(Region { socket: "out".into(), size: span });
        let count = self.rng.u32(1..=3);
        let class = classes::cluster_router(&mut self.rng);
        let router = self.router(&mut cluster, &class, count, &regions);
        for index in 0..count {
            let (class, socket) = (self.initiator_class(), router.input(index));
            self.initiator(&mut cluster, &class, transactions / count, router.size, &socket);
        }
        self.define(cluster)
    }

    /// Adds a router that maps `regions` one after another, with holes between some.
    fn router(
        &mut self,
        parent: &mut Module,
        class: &str,
        inputs: u32,
        regions: &[Region],
    ) -> Router {
        let latency = self.rng.u32(0..4);
        let arguments = [inputs, regions.len() as u32, latency];
        let access = self.child(parent, class, &arguments);
        let mut base = 0;
        for Region { socket, size } in regions {
            if self.one_in(4) {
                base += PAGE;
            }
            parent.add_statement(format!("{access}map({base:#x}, {size:#x}, {socket})"));
            base += size;
        }
        Router { access, size: base }
    }

    /// Adds `count` targets of one class, each with its own settings.
    fn targets(&mut self, parent: &mut Module, count: u32) -> Vec<Region> {
        let class = pick(&mut self.rng, &self.target_classes).clone();
        self.targets_of(parent, &class, count)
    }

    fn targets_of(&mut self, parent: &mut Module, class: &str, count: u32) -> Vec<Region> {
        iter::repeat_with(|| {
            let (size, latency) = (PAGE * self.rng.u32(1..=8), self.rng.u32(0..20));
            Region { socket: self.child(parent, class, &[size, latency]) + "input()", size }
        })
        .take(count as usize)
        .collect()
    }

    fn initiator(
        &mut self,
        parent: &mut Module,
        class: &str,
        transactions: u32,
        span: u32,
        socket: &str,
    ) {
        let seed = self.rng.u32(..);
        let initiator = self.child(parent, class, &[seed, transactions, span]);
        parent.add_statement(format!("{initiator}bind({socket})"));
    }

    fn initiator_class(&mut self) -> String {
        pick(&mut self.rng, &self.initiator_classes).clone()
    }

    fn child(&mut self, parent: &mut Module, class: &str, arguments: &[u32]) -> String {
        let storage = if self.one_in(3) { Storage::Heap } else { Storage::Member };
        parent.add_child(class, arguments, storage)
    }

    fn new_module(&mut self, kind: &str) -> Module {
        self.modules_started += 1;
        Module::new(format!("{kind}{}", self.modules_started))
    }

    fn define(&mut self, module: Module) -> String {
        let class = module.name().to_owned();
        self.modules.push(module);
        class
    }

    fn one_in(&mut self, n: u32) -> bool {
        self.rng.u32(..n) == 0
    }
}
