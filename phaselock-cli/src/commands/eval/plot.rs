//! Line plots with intervals, as inline SVG.

use crate::view::escaped;

const LEFT: f64 = 56.0;
const RIGHT: f64 = 500.0;
const TOP: f64 = 34.0;
const BOTTOM: f64 = 236.0;

/// A name, and points of `[x, y, low, high]`.
pub type Series = (String, Vec<[f64; 4]>);

pub struct Plot<'a> {
    pub x_label: &'a str,
    pub y_label: &'a str,
    /// The marks on the x axis, in ascending order. The first and the last are its ends.
    pub ticks: Vec<(f64, String)>,
    /// The top of the y axis, which starts at zero.
    pub most: f64,
    pub has_lines: bool,
    pub series: Vec<Series>,
}

impl Plot<'_> {
    pub fn svg(&self) -> String {
        let [first, last] =
            [self.ticks.first(), self.ticks.last()].map(|tick| tick.map_or(0.0, |(x, _)| *x));
        let x = |value: f64| {
            if last > first {
                LEFT + 30.0 + (value - first) / (last - first) * (RIGHT - LEFT - 60.0)
            } else {
                LEFT.midpoint(RIGHT)
            }
        };
        let y = |value: f64| BOTTOM - value / self.most.max(f64::MIN_POSITIVE) * (BOTTOM - TOP);
        let mut svg = format!(
            "<svg class=\"plot\" role=\"img\" aria-label=\"{}\" viewBox=\"0 0 520 280\">",
            escaped(self.y_label)
        );
        for value in (0..=4).map(|step| self.most * f64::from(step) / 4.0) {
            svg += &format!(
                "<path class=\"grid\" d=\"M{LEFT} {0:.1} H{RIGHT}\"/>\
                 <text x=\"50\" y=\"{0:.1}\" dy=\"4\" text-anchor=\"end\">{value:.2}</text>",
                y(value)
            );
        }
        svg.extend(self.ticks.iter().map(|(value, label)| {
            format!(
                "<text x=\"{:.1}\" y=\"252\" text-anchor=\"middle\">{}</text>",
                x(*value),
                escaped(label)
            )
        }));
        svg += &format!(
            "<text x=\"278\" y=\"272\" text-anchor=\"middle\">{}</text>",
            escaped(self.x_label)
        );
        svg += &format!(
            "<text transform=\"translate(12 135) rotate(-90)\" text-anchor=\"middle\">{}</text>",
            escaped(self.y_label)
        );
        let mut legend = LEFT;
        for (n, (name, points)) in self.series.iter().enumerate() {
            svg += &format!(
                "<g class=\"series{}\"><text x=\"{legend}\" y=\"16\">● {}</text>",
                n % 4,
                escaped(name)
            );
            legend += 28.0 + 7.0 * name.len() as f64;
            // Series with intervals are shifted apart, so that their bars do not overlap.
            let shift = if points.iter().any(|[_, _, low, high]| low < high) {
                7.0 * (n as f64 - (self.series.len() - 1) as f64 / 2.0)
            } else {
                0.0
            };
            let line: String = points
                .iter()
                .filter(|_| self.has_lines)
                .map(|point| format!("{:.1},{:.1} ", x(point[0]) + shift, y(point[1])))
                .collect();
            svg += &format!("<polyline points=\"{line}\"/>");
            for [at, value, low, high] in points.iter().filter(|_| points.len() <= 12) {
                svg += &format!(
                    "<path d=\"M{0:.1} {1:.1} V{2:.1}\"/>\
                     <circle cx=\"{0:.1}\" cy=\"{3:.1}\" r=\"3\"/>",
                    x(*at) + shift,
                    y(*low),
                    y(*high),
                    y(*value)
                );
            }
            svg += "</g>";
        }
        svg + "</svg>"
    }
}
