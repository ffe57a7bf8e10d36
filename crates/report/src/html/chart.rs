//! Charts with two axes, as SVG. The style sheet replaces their colours by those of the light or dark theme.

use std::error::Error;
use std::ops::Range;

use diorama_base::units::{Unit, round_step, show_number};
use maud::{Markup, PreEscaped, html};
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, ValueFormatter};
use plotters::prelude::*;

use crate::text::printable;

/// Twice the size at which it is shown, because plotters draws at whole coordinates.
const SIZE: (u32, u32) = (740, 500);
const TEXT: RGBColor = RGBColor(0x5b, 0x66, 0x76);
const GRID: RGBColor = RGBColor(0xe2, 0xe6, 0xec);

/// A later one is drawn over an earlier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ink {
    Faint,
    Main,
    /// Drawn as a ring.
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

/// In the numbers that the axes show.
pub enum Mark {
    /// A line, filled down to 0.
    Area(Vec<(f64, f64)>),
    Line(Vec<(f64, f64)>),
    /// A guide from one point to another.
    Rule([(f64, f64); 2]),
    Bar {
        over: Range<f64>,
        height: f64,
    },
    Dot {
        at: (f64, f64),
        half_width: f64,
        ink: Ink,
    },
}

#[derive(Clone)]
pub struct Axis {
    title: String,
    span: Range<f64>,
    ticks: Vec<(f64, String)>,
}

impl Axis {
    /// With round ticks. `span` is in `unit`.
    pub fn new(title: &str, unit: &Unit, span: Range<f64>) -> Axis {
        let span = if span.end > span.start {
            span
        } else {
            span.start..span.start + span.start.abs().max(1.0)
        };
        let step = round_step((span.end - span.start) / 7.0);
        let ticks = (0..=7).map(|place| ((span.start / step).ceil() + f64::from(place)) * step);
        let ticks = ticks
            .filter(|tick| *tick <= span.end + step * 1e-9)
            .map(|tick| (tick, show_number(tick, 9)));
        let title = match unit.text() {
            "" => title.to_owned(),
            "/h" => format!("{title} (per hour)"),
            text => format!("{title} ({text})"),
        };
        Axis {
            title,
            ticks: ticks.collect(),
            span,
        }
    }

    pub fn with_ticks(self, ticks: Vec<(f64, String)>) -> Axis {
        Axis { ticks, ..self }
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        let share = ((value - self.span.start) / (self.span.end - self.span.start)).clamp(0.0, 1.0);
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
        self.span.clone()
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

/// The title of the upright axis is the chart's own. `caption` says in words what it shows.
pub fn chart(across: Axis, up: Axis, marks: Vec<Mark>, caption: &str) -> Markup {
    let title = printable(&up.title);
    let mut svg = String::new();
    // Drawing into a string cannot fail, and plotters escapes the labels.
    let _ = draw(&mut svg, across, up, marks);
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
    across: Axis,
    up: Axis,
    marks: Vec<Mark>,
) -> Result<(), Box<dyn Error + '_>> {
    let area = SVGBackend::with_string(svg, SIZE).into_drawing_area();
    let longest = up
        .ticks
        .iter()
        .map(|(_, text)| text.len() as u32)
        .max()
        .unwrap_or(0);
    let title = printable(&across.title);
    let mut chart = ChartBuilder::on(&area)
        .margin_top(20)
        .margin_right(30)
        .x_label_area_size(90)
        .y_label_area_size(30 + 17 * longest.min(16))
        .build_cartesian_2d(across, up)?;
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
            Mark::Rule(ends) => {
                chart.draw_series(DashedLineSeries::new(ends, 12, 8, TEXT.stroke_width(2)))?
            }
            Mark::Bar { over, height } => {
                let mut bar = Rectangle::new(
                    [(over.start, 0.0), (over.end, height)],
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
                let interval = PathElement::new(
                    [(x, y - half_width), (x, y + half_width)],
                    color.stroke_width(4),
                );
                chart.draw_series([interval])?;
                let hole = (ink == Ink::Undecided)
                    .then(|| Circle::new((x, y), radius - 4, WHITE.filled()));
                chart.draw_series(
                    [Circle::new((x, y), radius, color.filled())]
                        .into_iter()
                        .chain(hole),
                )?
            }
        };
    }
    Ok(area.present()?)
}
