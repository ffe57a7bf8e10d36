//! Charts with two axes, as SVG. The style sheet replaces their colours by those of the light or
//! dark theme.

use std::error::Error;
use std::ops::Range;

use diorama_base::units::{Unit, nice_step, show_number};
use maud::{Markup, PreEscaped, html};
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, ValueFormatter};
use plotters::prelude::*;

use crate::text::printable;

/// The size of a chart, which is shown at half of that since plotters draws at whole coordinates.
const SIZE: (u32, u32) = (740, 500);
/// The colour of labels and dashed lines.
const TEXT: RGBColor = RGBColor(0x5b, 0x66, 0x76);
/// The colour of the axes and the grid.
const GRID: RGBColor = RGBColor(0xe2, 0xe6, 0xec);

/// The colour of a dot, by its meaning. A later one is drawn over an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ink {
    Faint,
    Main,
    /// The dot is drawn as a ring.
    Undecided,
    Tied,
    Best,
}

impl Ink {
    fn color(self) -> RGBColor {
        match self {
            Ink::Main => RGBColor(0x25, 0x63, 0xeb),
            Ink::Faint => RGBColor(0x9a, 0xa5, 0xb4),
            Ink::Best => RGBColor(0x15, 0x80, 0x3d),
            Ink::Tied | Ink::Undecided => RGBColor(0xb4, 0x53, 0x09),
        }
    }
}

/// One thing that is drawn in a chart, in the units of the axes.
pub enum Mark {
    /// A line, filled down to 0.
    Area(Vec<(f64, f64)>),
    Line(Vec<(f64, f64)>),
    /// A guide from one point to another, such as at a mean.
    DashedLine([(f64, f64); 2]),
    /// A bar from 0 up, over a range of x.
    Bar {
        range: Range<f64>,
        height: f64,
    },
    /// A dot with an error bar.
    Dot {
        at: (f64, f64),
        half_width: f64,
        ink: Ink,
    },
}

/// A linear axis with its own ticks.
pub struct Axis {
    title: String,
    range: Range<f64>,
    /// The position and the label of each tick.
    ticks: Vec<(f64, String)>,
}

impl Axis {
    /// An axis with round ticks over a `range` that is in `unit`. An empty range is widened.
    pub fn new(title: &str, unit: &Unit, range: Range<f64>) -> Axis {
        let range = if range.end > range.start {
            range
        } else {
            range.start..range.start + range.start.abs().max(1.0)
        };
        let step = nice_step((range.end - range.start) / 7.0);
        let ticks = (0..=7).map(|index| ((range.start / step).ceil() + f64::from(index)) * step);
        let ticks = ticks
            .filter(|tick| *tick <= range.end + step * 1e-9)
            .map(|tick| (tick, show_number(tick, 9)));
        let title = match unit.text() {
            "" => title.to_owned(),
            "/h" => format!("{title} (per hour)"),
            text => format!("{title} ({text})"),
        };
        Axis {
            title,
            ticks: ticks.collect(),
            range,
        }
    }

    /// The axis with these ticks in place of the round ones.
    pub fn with_ticks(self, ticks: Vec<(f64, String)>) -> Axis {
        Axis { ticks, ..self }
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        let share =
            ((value - self.range.start) / (self.range.end - self.range.start)).clamp(0.0, 1.0);
        from + (share * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        self.ticks
            .iter()
            .map(|(at, _)| *at)
            .take(hint.max_num_points())
            .collect()
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        self.ticks
            .iter()
            .find(|(at, _)| at == value)
            .map(|(_, text)| printable(text))
            .unwrap_or_default()
    }
}

/// A chart, which has the title of its y axis. `caption` says in words what it shows.
pub fn chart(x_axis: Axis, y_axis: Axis, marks: Vec<Mark>, caption: &str) -> Markup {
    let title = printable(&y_axis.title);
    let mut svg = String::new();
    // Drawing into a string cannot fail, and plotters escapes the labels.
    let _ = draw(&mut svg, x_axis, y_axis, marks);
    html! {
        figure.chart {
            h3 { (title) }
            div role="img" aria-label={ (title) ". " (caption) } { (PreEscaped(svg)) }
            @if !caption.is_empty() { figcaption { (caption) } }
        }
    }
}

fn draw(
    svg: &mut String,
    x_axis: Axis,
    y_axis: Axis,
    marks: Vec<Mark>,
) -> Result<(), Box<dyn Error + '_>> {
    let area = SVGBackend::with_string(svg, SIZE).into_drawing_area();
    let longest_label = y_axis
        .ticks
        .iter()
        .map(|(_, text)| text.len() as u32)
        .max()
        .unwrap_or(0);
    let title = printable(&x_axis.title);
    let mut chart = ChartBuilder::on(&area)
        .margin_top(20)
        .margin_right(30)
        .x_label_area_size(90)
        .y_label_area_size(30 + 17 * longest_label.min(16))
        .build_cartesian_2d(x_axis, y_axis)?;
    chart
        .configure_mesh()
        .disable_x_mesh()
        .x_labels(16)
        .max_light_lines(0)
        .bold_line_style(GRID.stroke_width(2))
        .axis_style(GRID.stroke_width(2))
        .set_all_tick_mark_size(8)
        .label_style(("sans-serif", 32).into_font().color(&TEXT))
        .x_desc(title)
        .draw()?;
    let main = Ink::Main.color();
    for mark in marks {
        match mark {
            Mark::Area(points) => chart.draw_series(
                AreaSeries::new(points, 0.0, main.mix(0.14)).border_style(main.stroke_width(3)),
            )?,
            Mark::Line(points) => {
                chart.draw_series([PathElement::new(points, main.stroke_width(3))])?
            }
            Mark::DashedLine(ends) => {
                chart.draw_series(DashedLineSeries::new(ends, 12, 8, TEXT.stroke_width(2)))?
            }
            Mark::Bar { range, height } => {
                let mut bar = Rectangle::new(
                    [(range.start, 0.0), (range.end, height)],
                    main.mix(0.8).filled(),
                );
                bar.set_margin(0, 0, 1, 1);
                chart.draw_series([bar])?
            }
            Mark::Dot {
                at: (x, y),
                half_width,
                ink,
            } => {
                let color = ink.color();
                let radius = if matches!(ink, Ink::Faint) { 7 } else { 10 };
                let ends = [(x, y - half_width), (x, y + half_width)];
                chart.draw_series([PathElement::new(ends, color.stroke_width(4))])?;
                let mut circles = vec![Circle::new((x, y), radius, color.filled())];
                if ink == Ink::Undecided {
                    circles.push(Circle::new((x, y), radius - 4, WHITE.filled()));
                }
                chart.draw_series(circles)?
            }
        };
    }
    Ok(area.present()?)
}
