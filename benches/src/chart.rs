//! Draws speed-ups as an SVG bar chart.
//!
//! The axis is logarithmic, so that 1.3× stays visible beside 30×. Bars grow from the 1× line, and
//! a slow-down points left. An image cannot see the theme of the page that embeds it, so there is
//! no background and every colour is a mid-tone that shows on both white and black.

use crate::measurement::Measurement;
use crate::table::speedup;

const INK: &str = "#747c87";
const SERIES: [(&str, &str); 3] = [
    ("clang -O3, LTO and PGO, with the kernel", "#c97b22"),
    ("Tweto, first run", "#8bb8f8"),
    ("Tweto, cached", "#2f81f7"),
];

const WIDTH: f64 = 760.0;
const PLOT_LEFT: f64 = 175.0;
const PLOT_RIGHT: f64 = 700.0;
const PLOT_TOP: f64 = 40.0;
const ROW: f64 = 62.0;
const BAR: f64 = 15.0;

/// The powers of two at the ends of the plot.
struct Axis {
    low: i32,
    high: i32,
}

impl Axis {
    fn covering(ratios: impl Iterator<Item = f64>) -> Self {
        ratios.map(f64::log2).fold(Self { low: 0, high: 1 }, |axis, power| Self {
            low: axis.low.min(power.floor() as i32),
            high: axis.high.max(power.ceil() as i32),
        })
    }

    fn x(&self, ratio: f64) -> f64 {
        let fraction = (ratio.log2() - f64::from(self.low)) / f64::from(self.high - self.low);
        PLOT_LEFT + fraction * (PLOT_RIGHT - PLOT_LEFT)
    }
}

pub(crate) fn render(measurements: &[Measurement]) -> String {
    let axis = Axis::covering(measurements.iter().flat_map(|row| [row.peer, row.cold, row.warm]));
    let bottom = PLOT_TOP + ROW * measurements.len() as f64;
    let height = bottom + 50.0;
    let title = "Speed-up over g++ -O2 (logarithmic scale)";
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{height}' \
         viewBox='0 0 {WIDTH} {height}' role='img' font-family='sans-serif' font-size='13' \
         fill='{INK}'>\n<title>{title}</title>\n"
    );
    for ((label, colour), x) in SERIES.into_iter().zip([0.0, 290.0, 425.0].map(|x| PLOT_LEFT + x)) {
        svg += &rectangle(x, 12.0, 12.0, 12.0, colour);
        svg += &text(x + 18.0, 23.0, "start", label);
    }
    for power in axis.low..=axis.high {
        let ratio = 2f64.powi(power);
        svg += &rule(axis.x(ratio), bottom, 0.25);
        svg += &text(axis.x(ratio), bottom + 18.0, "middle", &format!("{ratio}×"));
    }
    for (index, measurement) in measurements.iter().enumerate() {
        svg += &bars(measurement, &axis, PLOT_TOP + ROW * (index as f64 + 0.5));
    }
    svg += &rule(axis.x(1.0), bottom, 1.0);
    svg += &text(PLOT_LEFT.midpoint(PLOT_RIGHT), bottom + 40.0, "middle", title);
    svg + "</svg>\n"
}

fn bars(measurement: &Measurement, axis: &Axis, middle: f64) -> String {
    let mut svg = text(PLOT_LEFT - 12.0, middle + 4.0, "end", &measurement.workload);
    let bars = [measurement.peer, measurement.cold, measurement.warm];
    let tops = [-1.0, 0.0, 1.0].map(|place| middle - BAR / 2.0 + place * (BAR + 2.0));
    for ((ratio, top), (_, colour)) in bars.into_iter().zip(tops).zip(SERIES) {
        let (origin, tip) = (axis.x(1.0), axis.x(ratio));
        svg += &rectangle(origin.min(tip), top, (tip - origin).abs(), BAR, colour);
        svg += &text(origin.max(tip) + 6.0, top + BAR - 3.0, "start", &speedup(ratio));
    }
    svg
}

fn rectangle(x: f64, y: f64, width: f64, height: f64, colour: &str) -> String {
    format!("<rect x='{x:.1}' y='{y}' width='{width:.1}' height='{height}' fill='{colour}'/>\n")
}

fn rule(x: f64, bottom: f64, opacity: f64) -> String {
    format!("<path d='M{x:.1} {PLOT_TOP}V{bottom}' stroke='{INK}' stroke-opacity='{opacity}'/>\n")
}

fn text(x: f64, y: f64, anchor: &str, content: &str) -> String {
    let content = content.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<text x='{x:.1}' y='{y}' text-anchor='{anchor}'>{content}</text>\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_escaped() {
        assert!(text(0.0, 0.0, "end", "fifo<a&b>").ends_with(">fifo&lt;a&amp;b&gt;</text>\n"));
    }

    #[test]
    fn the_axis_holds_every_bar_and_the_baseline() {
        for ratios in [[0.3, 0.9], [1.0, 1.0], [3.0, 70.0]] {
            let axis = Axis::covering(ratios.into_iter());
            for ratio in ratios.into_iter().chain([1.0]) {
                assert!((PLOT_LEFT..=PLOT_RIGHT).contains(&axis.x(ratio)), "{ratio} in {ratios:?}");
            }
        }
    }
}
