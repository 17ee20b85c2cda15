//! Draws an outline as SVG. `layout` only places the boxes and arrows, and never sees a name.

use super::outline::{Item, Outline, State};
use crate::words::printable;
use layout::core::base::Orientation;
use layout::core::format::{ClipHandle, RenderBackend};
use layout::core::geometry::{Point, Position};
use layout::core::style::{LineStyleKind, StyleAttr};
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;
use maud::{Markup, html};
use tweto_protocol::report::{EdgeKind, NodeKind};

const LONGEST_LABEL: usize = 26;
/// In pixels. The labels are in a monospace font.
const LETTER_WIDTH: f64 = 8.0;
const MARGIN: f64 = 12.0;
const SPACING: Point = Point { x: 90.0, y: 18.0 };
/// A drawing is scrolled rather than shrunk further than this.
const SMALLEST_SCALE: f64 = 0.7;

pub(super) fn draw(outline: &Outline) -> Markup {
    let labels: Vec<_> = outline.items.iter().map(Label::of).collect();
    let mut graph = VisualGraph::new(Orientation::LeftToRight);
    let mut add = |label: &Label| {
        let (shape, look) = (ShapeKind::new_box(""), StyleAttr::simple());
        let element = Element::create(shape, look, Orientation::TopToBottom, label.size());
        let pos = Position::new(Point::zero(), label.size(), Point::zero(), SPACING);
        graph.add_node(Element { pos, ..element })
    };
    let nodes: Vec<_> = labels.iter().map(&mut add).collect();
    for &(from, to, kind) in outline.edges.iter().filter(|edge| edge.0 != edge.1) {
        let is_socket = kind == EdgeKind::Socket;
        let line_style = if is_socket { LineStyleKind::Normal } else { LineStyleKind::Dashed };
        graph.add_edge(Arrow { line_style, ..Arrow::simple("") }, nodes[from], nodes[to]);
    }
    let mut arrows = Arrows::default();
    graph.do_it(false, false, false, &mut arrows);

    let boxes: Vec<_> = nodes.iter().map(|&node| graph.pos(node).center()).collect();
    let corners = boxes
        .iter()
        .zip(&labels)
        .flat_map(|(centre, label)| [-0.5, 0.5].map(|side| centre.add(label.size().scale(side))));
    let points: Vec<_> = corners.chain(arrows.points.iter().copied()).collect();
    let [(left, width), (top, height)] = [|p: &Point| p.x, |p: &Point| p.y].map(|axis| {
        let least = points.iter().map(axis).fold(f64::MAX, f64::min) - MARGIN;
        (least, points.iter().map(axis).fold(f64::MIN, f64::max) + MARGIN - least)
    });
    html! {
        svg role="img" aria-label="The platform's modules and bindings"
            viewBox=(format!("{left:.0} {top:.0} {width:.0} {height:.0}"))
            style=(format!("max-width:{width:.0}px;min-width:{:.0}px", width * SMALLEST_SCALE)) {
            defs {
                marker #head viewBox="0 0 10 10" refX="9" refY="5" markerWidth="7" markerHeight="7"
                    orient="auto-start-reverse" { path d="M0 1L10 5L0 9z" {} }
            }
            @for arrow in &arrows.drawn { (arrow) }
            @for (index, item) in outline.items.iter().enumerate() {
                (draw_box(item, &labels[index], boxes[index]))
            }
        }
    }
}

struct Label {
    name: String,
    detail: String,
}

impl Label {
    fn of(item: &Item) -> Label {
        let (parent, name) = item.name.rsplit_once('.').unwrap_or(("", &item.name));
        let count = if item.count > 1 { format!(" ×{}", item.count) } else { String::new() };
        Label { name: tail(name) + &count, detail: tail(item.library.as_deref().unwrap_or(parent)) }
    }

    fn size(&self) -> Point {
        let [name, detail] = [&self.name, &self.detail].map(|text| text.chars().count() as f64);
        let height = if self.detail.is_empty() { 32.0 } else { 44.0 };
        Point::new(name.max(0.85 * detail).max(4.0) * LETTER_WIDTH + 24.0, height)
    }
}

fn tail(text: &str) -> String {
    let letters: Vec<_> = printable(text).chars().collect();
    match letters.len().checked_sub(LONGEST_LABEL + 1) {
        Some(excess) => ['…'].iter().chain(&letters[excess + 2..]).collect(),
        None => letters.into_iter().collect(),
    }
}

fn draw_box(item: &Item, label: &Label, centre: Point) -> Markup {
    let (size, is_channel) = (label.size(), item.kind == NodeKind::Channel);
    let state = match item.state {
        State::Passive => "passive",
        State::Optimized => "optimized",
        State::Native => "native",
    };
    html! {
        g.node.(state) transform=(format!("translate({:.0} {:.0})", centre.x, centre.y)) {
            title { (printable(&item.name)) }
            rect x=(-size.x.round() / 2.0) y=(-size.y / 2.0) width=(size.x.round()) height=(size.y)
                rx=(if is_channel { size.y / 2.0 } else { 6.0 }) {}
            text y=(if label.detail.is_empty() { 4 } else { -2 }) { (label.name) }
            @if !label.detail.is_empty() { text.detail y="13" { (label.detail) } }
        }
    }
}

/// Takes the arrows from `layout`, and nothing else.
#[derive(Default)]
struct Arrows {
    drawn: Vec<Markup>,
    points: Vec<Point>,
}

impl RenderBackend for Arrows {
    /// The first pair is the start and its control point. Each other is a control point and an end.
    fn draw_arrow(
        &mut self,
        path: &[(Point, Point)],
        is_dashed: bool,
        (at_start, at_end): (bool, bool),
        _: &StyleAttr,
        _: Option<String>,
        _: &str,
    ) {
        let mut curve = String::new();
        for (index, &(a, b)) in path.iter().enumerate() {
            let [before, between] = [["M", "C"], ["", ""], ["S", ""]][index.min(2)];
            curve += &format!("{before}{:.0} {:.0} {between}{:.0} {:.0} ", a.x, a.y, b.x, b.y);
            self.points.extend([a, b]);
        }
        let head = |is_wanted: bool| is_wanted.then_some("url(#head)");
        self.drawn.push(html! {
            path.edge.port[is_dashed] d=(curve) marker-start=[head(at_start)]
                marker-end=[head(at_end)] {}
        });
    }

    fn draw_rect(
        &mut self,
        _: Point,
        _: Point,
        _: &StyleAttr,
        _: Option<String>,
        _: Option<ClipHandle>,
    ) {
    }
    fn draw_line(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}
    fn draw_circle(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}
    fn draw_text(&mut self, _: Point, _: &str, _: &StyleAttr) {}
    fn create_clip(&mut self, _: Point, _: Point, _: usize) -> ClipHandle {
        0
    }
}
