//! The page of a comparison.

use std::io;

use maud::{Markup, PreEscaped, html};
use pcalab_eval::{Assessment, Grade, Timing};

use super::Report;
use super::summary::Section;
use crate::figure::Scale::{Linear, Log};
use crate::figure::{Axis, Figure, Panel, Series, Style};
use crate::page::{document, fragment, with_code};

const GLOSSARY: [(&str, &str); 7] = [
    (
        "time",
        "The median of repeated whole fits. The spread is half the distance between their quartiles.",
    ),
    ("memory", "The most heap held at once, beyond the data."),
    (
        "passes",
        "How many times the data was read. A backend that works on a copy rereads that uncounted.",
    ),
    ("variance error", "The largest relative error in a component's variance."),
    ("angle", "The largest angle between the span of the k axes and the true span."),
    ("residual", "The largest ‖Cv − λv‖, as a share of the largest variance."),
    ("orthogonality", "The largest entry of |VᵀV − I|."),
];

impl Report<'_> {
    /// The page.
    pub fn page(&self) -> io::Result<String> {
        Ok(document(&self.title(), self.body()?))
    }

    /// The same, as HTML to go inside another page, such as a notebook.
    pub fn fragment(&self) -> io::Result<String> {
        Ok(fragment(&self.title(), self.body()?).into_string())
    }

    fn title(&self) -> String {
        format!("PCA backends on {}", self.name)
    }

    fn body(&self) -> io::Result<Markup> {
        let comparison = self.comparison;
        let body = html! {
            p.quiet { (self.problem()) @for note in self.notes { br; (with_code(note)) } }
            p.recommendation { (with_code(&comparison.recommendation())) }
            @for section in self.sections() {
                (section.markup())
                @if section.entries[0].backend.family == comparison.lead && section.reference.is_some() {
                    div.figures {
                        @for (title, caption, figure) in self.figures() {
                            figure { h3 { (title) } (PreEscaped(figure.svg()?)) figcaption { (caption) } }
                        }
                    }
                }
            }
            h2 { "How this was measured" }
            dl { @for (term, meaning) in GLOSSARY { dt { (term) } dd { (meaning) } } }
            p.quiet {
                "pcalab " (comparison.machine.version) " on " (comparison.machine.cpu) ", seed " (comparison.seed) "."
            }
        };
        Ok(body)
    }

    /// One series for each backend of the leading family that was graded.
    fn series(&self, points: impl Fn(&Timing, &Assessment) -> Vec<(f64, f64)>) -> Vec<Series> {
        let leading = self
            .comparison
            .measured()
            .filter(|(entry, _)| entry.backend.family == self.comparison.lead);
        let styles =
            Style::backends(self.comparison.measured().map(|(entry, _)| entry.backend.name));
        let series = leading.filter_map(|(entry, measured)| {
            let name = entry.backend.name;
            Some(Series::new(name, styles[name], points(&measured.timing, entry.assessment()?)))
        });
        series.collect()
    }

    fn by_component(&self, label: &str, measure: fn(&Grade) -> Option<f64>) -> Figure {
        let series = self.series(|_, assessment| {
            let numbered = assessment.grades.iter().zip(1..);
            numbered
                .filter_map(|(grade, number)| Some((f64::from(number), measure(grade)?)))
                .collect()
        });
        figure(Axis::new("component", Linear), label, series)
    }

    fn figures(&self) -> [(&'static str, &'static str, Figure); 4] {
        let race = self.series(|timing, assessment| vec![(timing.seconds(), assessment.excess())]);
        let race = figure(Axis::new("time for one fit (s)", Log), "worst error ÷ tolerance", race)
            .with_level("tolerance", 1.0);
        let variances = self
            .comparison
            .variances
            .iter()
            .zip(1..)
            .map(|(&variance, number)| (f64::from(number), variance));
        let spectrum = figure(
            Axis::new("component", Linear),
            "variance",
            vec![Series::new("reference", Style::other(2), variances)],
        );
        [
            (
                "Error against time",
                "Below the line every component is right; further left is faster.",
                race,
            ),
            (
                "Spectrum",
                "A flat stretch slows iterative methods. A fall of many powers of ten defeats those that square the data.",
                spectrum,
            ),
            (
                "Error in direction",
                "The angle between each axis and the true one. Below about 1e-10° this is rounding, in the reference too.",
                self.by_component("angle in degrees", |grade| Some(grade.degrees())),
            ),
            (
                "Error in variance",
                "Variances can look right while their axes are wrong.",
                self.by_component("relative error", |grade| grade.value_error),
            ),
        ]
    }
}

/// One panel, with a logarithmic y axis.
fn figure(x: Axis, label: &str, series: Vec<Series>) -> Figure {
    Figure {
        x,
        y: Axis::new(label, Log),
        panels: vec![Panel { series, ..Panel::default() }],
        ..Figure::default()
    }
}

impl Section<'_> {
    fn markup(&self) -> Markup {
        let statuses: Vec<String> =
            self.entries.iter().map(|entry| entry.status.to_string()).collect();
        html! {
            h2 { (self.title()) }
            @if let Some(reference) = self.reference { p.quiet { "Graded against " (reference) "." } }
            (self.table().markup(&statuses))
            dl {
                @for (backends, verdict) in self.verdicts() { dt { (backends) } dd { (with_code(verdict)) "." } }
            }
            @for remark in self.remarks { p { (remark) } }
        }
    }
}
