//! `tweto graph`.

use anyhow::{Result, anyhow, bail, ensure};
use layout::backends::svg::SVGWriter;
use layout::gv::{DotParser, GraphBuilder};
use petgraph::dot::{Config, Dot};
use petgraph::graph::{DiGraph, NodeIndex};
use std::collections::HashMap;
use std::path::Path;
use tweto_platform::design::{Design, Driver};
use tweto_platform::quantity::{show_address, show_frequency};

/// Laying out more edges than this takes too long.
const SVG_EDGES: usize = 400;
/// So does reducing the crossings among more than this.
const UNTANGLED_EDGES: usize = 100;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Dot,
    Svg,
}

impl Format {
    pub fn choose(given: Option<Format>, output: Option<&Path>) -> Result<Format> {
        let extension = output.and_then(Path::extension).unwrap_or_default().to_ascii_lowercase();
        Ok(match (given, &*extension.to_string_lossy()) {
            (Some(format), _) => format,
            (None, "svg") => Format::Svg,
            (None, "png" | "pdf" | "jpg") => bail!("a graph is written as .dot or .svg"),
            (None, _) => Format::Dot,
        })
    }
}

/// Each node and edge is its DOT attributes.
fn build(design: &Design) -> DiGraph<String, String> {
    let components = &design.components;
    let mut graph = DiGraph::new();
    for instance in &components.instances {
        graph.add_node(format!("label=\"{}\\n{}\" shape=box", instance.name, instance.model.name));
    }
    let label =
        |text: String| format!("label=\"{}\"", text.replace(['"', '\\', '<', '>', '&'], "_"));
    for (&initiator, &(target, _)) in &design.wiring.sockets {
        let [from, to] = [initiator, target].map(|end| NodeIndex::new(end.instance));
        graph.add_edge(from, to, label(components.port_name(initiator)));
    }
    for (bus, windows) in design.windows.iter().enumerate() {
        for window in windows {
            let [from, to] = [bus, window.target.instance].map(NodeIndex::new);
            graph.add_edge(from, to, label(show_address(window.range.start)));
        }
    }
    let mut clocks = HashMap::new();
    for (&input, &(driver, _)) in &design.wiring.wires {
        let from = match driver {
            Driver::Output(output) => NodeIndex::new(output.instance),
            Driver::Clock(index) => *clocks.entry(index).or_insert_with(|| {
                let (name, hertz) = design.clocks.get_index(index).expect("the clock was found");
                let rate = hertz.map(show_frequency).unwrap_or_default();
                graph.add_node(format!("label=\"{name}\\n{rate}\""))
            }),
        };
        let attributes = label(components.port_name(input)) + " style=dashed color=red";
        graph.add_edge(from, NodeIndex::new(input.instance), attributes);
    }
    graph
}

pub fn render(design: &Design, format: Format) -> Result<String> {
    let graph = build(design);
    let config = [Config::NodeNoLabel, Config::EdgeNoLabel, Config::GraphContentOnly];
    let content =
        Dot::with_attr_getters(&graph, &config, &|_, edge| edge.weight().clone(), &|_,
                                                                                    (
            _,
            attributes,
        )| {
            attributes.clone()
        });
    let dot = format!("digraph platform {{\n    rankdir=LR\n{content}}}\n");
    if format == Format::Dot {
        return Ok(dot);
    }
    ensure!(
        graph.edge_count().max(graph.node_count()) <= SVG_EDGES,
        "SVG is limited to {SVG_EDGES} components or connections: write DOT, and draw it with Graphviz"
    );
    let parsed = DotParser::new(&dot)
        .process()
        .map_err(|cause| anyhow!("cannot lay out the graph: {cause}"))?;
    let mut builder = GraphBuilder::new();
    builder.visit_graph(&parsed);
    let mut svg = SVGWriter::new();
    builder.get().do_it(false, graph.edge_count() > UNTANGLED_EDGES, false, &mut svg);
    Ok(svg.finalize())
}
