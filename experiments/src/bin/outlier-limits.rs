//! Do the limits on outliers flag new normal rows as often as they say, and what do they catch?

use pcalab::backends::{Auto, RobustRows};
use pcalab::robust::Distance;
use pcalab::{Impute, Mat, Model, Pca, Precision, Source, Sparse, Stored, text};
use pcalab_eval::results::{Results, Rows};
use pcalab_experiments::{Experiment, Result, mean, record};
use pcalab_linalg::dense::add_product;
use pcalab_linalg::random::Random;
use pcalab_report::figure::{Axis, Figure, Panel, Point, Scale, Series, Style};
use rayon::prelude::*;
use serde_json::json;

const LEVEL: f64 = 0.99;
/// The false alarms, in per cent, that a limit at that level is held to.
const BAND: [f64; 2] = [0.4, 1.8];
const RESIDUALS: [&str; 3] = ["equal", "one large", "decaying"];
const COMPONENTS: [&str; 4] = ["2", "3", "10", "95%"];
const LIMITS: [&str; 2] = ["T²", "Q"];
/// The standard deviations of the factors, for each √d.
const FACTORS: [f64; 3] = [1.2, 1.0, 0.7];
/// What the factors of an outlier in T², and the noise of one in Q, are multiplied by.
const FAULTS: [(f64, f64); 2] = [(2.0, 1.0), (1.0, 1.3)];
/// The share of cells that are missing, where any are.
const GAPS: f64 = 0.2;
/// The share of cells that sparse data stores.
const DENSITY: f64 = 0.2;
/// The fewest rows that the command keeps as it reads a file or a stream.
const SAMPLE: usize = 30;

/// How the rows are stored and fitted, and how the limits are set.
#[derive(Clone, Copy, PartialEq)]
enum Case {
    Plain(Precision),
    Standardised,
    Gaps(Impute),
    Sparse,
    Sample,
    DistancesAlone,
    Robust(f64),
}

const CASES: [(&str, Case); 10] = [
    ("f64", Case::Plain(Precision::F64)),
    ("f32", Case::Plain(Precision::F32)),
    ("standardised", Case::Standardised),
    ("gaps, PPCA", Case::Gaps(Impute::PPCA)),
    ("gaps, means", Case::Gaps(Impute::Mean)),
    ("sparse", Case::Sparse),
    ("30 of the rows", Case::Sample),
    ("distances alone", Case::DistancesAlone),
    ("robust-rows, 0.99", Case::Robust(LEVEL)),
    ("robust-rows, 0.999", Case::Robust(0.999)),
];

impl Case {
    /// The choices of k that are tried. PPCA and a robust fit need many more rows than components.
    fn components(self) -> &'static [&'static str] {
        match self {
            Self::Gaps(Impute::Ppca { .. }) => &COMPONENTS[..2],
            Self::Gaps(_) | Self::Robust(_) => &COMPONENTS[..3],
            _ => &COMPONENTS,
        }
    }

    /// How many training sets are drawn. The cases beyond the main grid get a third as many.
    fn sets(self, size: Size) -> u64 {
        if matches!(self, Self::Plain(_) | Self::Sample | Self::Robust(LEVEL)) {
            size.sets
        } else {
            size.sets.div_ceil(3).max(2)
        }
    }

    fn store(self, rows: Mat<f64>, random: &mut Random) -> Stored {
        let shape = rows.shape();
        match self {
            Self::Plain(precision) => Stored::rounded(rows, precision),
            Self::Gaps(_) => Stored::F64(Mat::from_fn(shape.0, shape.1, |i, j| {
                if random.uniform() < GAPS { f64::NAN } else { rows[(i, j)] }
            })),
            Self::Sparse => {
                let cells = (0..shape.0).flat_map(|i| (0..shape.1).map(move |j| (i, j)));
                let stored = cells.filter(|_| random.uniform() < DENSITY);
                let entries: Vec<_> = stored.map(|(i, j)| (i, j, rows[(i, j)])).collect();
                let sparse = Sparse::from_entries(shape, entries.into_iter(), Precision::F64);
                Stored::Sparse(sparse.expect("the entries are finite, and within the shape"))
            }
            _ => Stored::F64(rows),
        }
    }

    fn fit(self, components: &str, rows: Source<'_>) -> pcalab::Result<Model> {
        let pca =
            components.parse().map_or(Pca::new().variance(0.95), |k| Pca::new().components(k));
        let pca = match self {
            Self::Robust(level) => return pca.fit_source(&RobustRows { level }, rows),
            Self::Gaps(how) => pca.impute(how),
            _ => pca.standardize(self == Self::Standardised),
        };
        let model = pca.fit_source(&Auto, rows)?;
        match self {
            Self::Sample => model.fit_limits(rows.rows(0..SAMPLE), LEVEL),
            Self::DistancesAlone => {
                let distances = model.distances_source(rows)?;
                model.with_limits(&distances, LEVEL)
            }
            _ => model.fit_limits(rows, LEVEL),
        }
    }
}

/// Three normal factors, and normal noise in each column.
struct Population {
    /// 3 × d.
    loadings: Mat<f64>,
    noise: Vec<f64>,
}

impl Population {
    fn new(columns: usize, residuals: &str, random: &mut Random) -> Self {
        let axes = random.orthonormal(columns, FACTORS.len());
        let size = (columns as f64).sqrt();
        let harmonic: f64 = (1..=columns).map(|j| 1.0 / j as f64).sum();
        let noise = |j: usize| match residuals {
            "one large" if j == 0 => 0.4 * size,
            "one large" => 0.5,
            "decaying" => size / (2.0 * harmonic * (j + 1) as f64).sqrt(),
            _ => 1.0,
        };
        Self {
            loadings: Mat::from_fn(FACTORS.len(), columns, |a, j| FACTORS[a] * size * axes[(j, a)]),
            noise: (0..columns).map(noise).collect(),
        }
    }

    fn draw(&self, count: usize, (signal, noise): (f64, f64), random: &mut Random) -> Mat<f64> {
        let mut rows =
            Mat::from_fn(count, self.noise.len(), |_, j| noise * self.noise[j] * random.sample());
        add_product(
            rows.as_mut(),
            signal,
            random.matrix(count, FACTORS.len()).as_ref(),
            self.loadings.as_ref(),
        );
        rows
    }
}

/// What one limit of one fit flags, in per cent.
#[derive(Clone, Copy)]
struct Rates {
    false_alarms: f64,
    power: f64,
    /// The power of a limit at the true quantile of new rows.
    best_power: f64,
    /// Of the training rows, by either limit.
    training: f64,
}

fn percent_beyond(sizes: &[f64], cutoff: f64) -> f64 {
    100.0 * sizes.iter().filter(|&&size| size > cutoff).count() as f64 / sizes.len() as f64
}

fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(share * (values.len() - 1) as f64).round() as usize]
}

/// The rates of T² and of Q.
fn measure(
    model: &Model,
    training: &Stored,
    new: &Stored,
    faulty: &[Stored; 2],
) -> pcalab::Result<[Rates; 2]> {
    let fence = model.limits().expect("each case sets limits");
    let own = model.distances_source(training.source())?;
    let training =
        100.0 * own.iter().filter(|row| fence.flags(row)).count() as f64 / own.len() as f64;
    let new = model.distances_source(new.source())?;
    let rates =
        |size: fn(&Distance) -> f64, cutoff: f64, faulty: &Stored| -> pcalab::Result<Rates> {
            let new: Vec<f64> = new.iter().map(size).collect();
            let faulty: Vec<f64> =
                model.distances_source(faulty.source())?.iter().map(size).collect();
            Ok(Rates {
                false_alarms: percent_beyond(&new, cutoff),
                power: percent_beyond(&faulty, cutoff),
                best_power: percent_beyond(&faulty, quantile(new, fence.level)),
                training,
            })
        };
    Ok([
        rates(|row| row.score, fence.score_cutoff, &faulty[0])?,
        rates(|row| row.orthogonal, fence.orthogonal_cutoff, &faulty[1])?,
    ])
}

fn summary(fits: &[Rates]) -> serde_json::Value {
    let count = fits.len() as f64;
    let average = |rate: fn(&Rates) -> f64| fits.iter().map(rate).sum::<f64>() / count;
    let round = |value: f64| (value * 1e3).round() / 1e3;
    let alarms: Vec<f64> = fits.iter().map(|fit| fit.false_alarms).collect();
    let mean = average(|fit| fit.false_alarms);
    let variance = alarms.iter().map(|rate| (rate - mean).powi(2)).sum::<f64>() / (count - 1.0);
    json!({
        "fits": fits.len(),
        "false_alarms": round(mean),
        "standard_error": round((variance / count).sqrt()),
        "lowest_tenth": round(quantile(alarms.clone(), 0.1)),
        "highest_tenth": round(quantile(alarms, 0.9)),
        "power": round(average(|fit| fit.power)),
        "best_power": round(average(|fit| fit.best_power)),
        "training_flagged": round(average(|fit| fit.training)),
    })
}

/// A shape of data, with how many training sets are drawn, and how many new rows for each.
#[derive(Clone, Copy, Debug)]
struct Size {
    rows: usize,
    columns: usize,
    sets: u64,
    new_rows: usize,
}

/// The rates of both limits for each of the `case`'s choices of k, on one training set.
fn trial(size: Size, residuals: &str, case: Case, seed: u64) -> pcalab::Result<Vec<[Rates; 2]>> {
    let mut random = Random::new(seed);
    let population = Population::new(size.columns, residuals, &mut random);
    let mut draw =
        |count, fault| case.store(population.draw(count, fault, &mut random), &mut random);
    let training = draw(size.rows, (1.0, 1.0));
    let new = draw(size.new_rows, (1.0, 1.0));
    let faulty = FAULTS.map(|fault| draw(size.new_rows / 10, fault));
    let rates = |k: &&str| measure(&case.fit(k, training.source())?, &training, &new, &faulty);
    case.components().iter().map(rates).collect()
}

fn table(sizes: &[Size], residuals: &[&str]) -> Result<Results> {
    let mut results = Results::default();
    for (name, case) in CASES {
        eprintln!("outlier-limits: {name}");
        for &size in sizes {
            let data = format!("{} × {}", size.rows, size.columns);
            for &residuals in residuals {
                let seeds = (0..case.sets(size)).into_par_iter();
                let trials: Vec<_> = seeds
                    .map(|seed| trial(size, residuals, case, seed))
                    .collect::<pcalab::Result<_>>()?;
                for (place, k) in case.components().iter().enumerate() {
                    for (side, limit) in LIMITS.iter().enumerate() {
                        let fits: Vec<Rates> =
                            trials.iter().map(|trial| trial[place][side]).collect();
                        let factors = json!({ "case": name, "data": data, "residuals": residuals, "components": k, "limit": limit });
                        results.push(record(factors, summary(&fits)));
                    }
                }
            }
        }
    }
    Ok(results)
}

/// A panel for each shape, with each cell's mean and the range of single fits.
fn false_alarm_figure(rows: &Rows<'_>) -> Figure {
    let panel = |shape: &Rows<'_>| {
        let line = |(index, line): (usize, &Rows<'_>)| {
            let points =
                line.groups(&["components"]).into_iter().enumerate().map(|(x, cell)| Point {
                    low: mean(&cell, "lowest_tenth"),
                    high: mean(&cell, "highest_tenth"),
                    ..Point::at(x as f64, mean(&cell, "false_alarms"))
                });
            Series {
                name: line.text("residuals").into(),
                style: Style::group(index),
                points: points.collect(),
            }
        };
        let series = shape.groups(&["residuals"]).iter().enumerate().map(line).collect();
        Panel { title: shape.text("data").into(), series, ..Panel::default() }
    };
    let figure = Figure {
        note: "Points are means over training sets, and the bands hold eight single fits in ten."
            .into(),
        x: Axis {
            categories: COMPONENTS.map(String::from).into(),
            ..Axis::new("components", Scale::Linear)
        },
        y: Axis::new("new normal rows flagged (%)", Scale::Linear),
        panels: rows.groups(&["data"]).iter().map(panel).collect(),
        ..Figure::default()
    };
    figure.with_level("0.4%", BAND[0]).with_level("1.8%", BAND[1])
}

fn power_figure(rows: &Rows<'_>) -> Figure {
    let panel = |limit: &Rows<'_>| {
        let cloud = |(index, shape): (usize, &Rows<'_>)| {
            let cells = shape.groups(&["residuals", "components"]);
            let points = cells.iter().map(|cell| (mean(cell, "best_power"), mean(cell, "power")));
            Series::new(shape.text("data"), Style::group(index).unjoined(), points)
        };
        let series = limit.groups(&["data"]).iter().enumerate().map(cloud).collect();
        let mut panel = Panel { title: limit.text("limit").into(), series, ..Panel::default() };
        panel.guide("no loss", [(0.0, 0.0), (100.0, 100.0)]);
        panel
    };
    Figure {
        x: Axis::new("caught at the true quantile (%)", Scale::Linear),
        y: Axis::new("caught at the fitted limit (%)", Scale::Linear),
        panels: rows.groups(&["limit"]).iter().map(panel).collect(),
        ..Figure::default()
    }
}

fn span(rows: &Rows<'_>, column: &str) -> String {
    format!("{:.2}% to {:.2}%", rows.least(column), rows.most(column))
}

fn outside_band<'a>(rows: &Rows<'a>) -> Rows<'a> {
    rows.such_that(|row| {
        row.number("false_alarms").is_some_and(|rate| !(BAND[0]..=BAND[1]).contains(&rate))
    })
}

fn case_row(case: &Rows<'_>) -> Vec<String> {
    let rates = LIMITS.map(|limit| span(&case.with("limit", limit), "false_alarms"));
    let has_band = !case.text("case").ends_with("0.999");
    let outside = if has_band {
        format!("{} of {}", outside_band(case).len(), case.len())
    } else {
        String::new()
    };
    let means =
        ["false_alarms", "training_flagged"].map(|column| format!("{:.2}%", mean(case, column)));
    [[case.text("case").to_string(), outside], rates, means].concat()
}

fn run(page: &mut Experiment) -> Result {
    let size = |rows, columns, sets, new_rows| Size { rows, columns, sets, new_rows };
    let full = vec![
        size(10_000, 50, 12, 10_000),
        size(200, 50, 100, 2000),
        size(50, 20, 200, 2000),
        size(100, 100, 100, 1000),
        size(500, 500, 18, 2000),
        size(50, 2000, 150, 300),
    ];
    let sizes = page.size(full, vec![size(40, 12, 2, 100)]);
    let residuals = page.size(&RESIDUALS[..], &RESIDUALS[..1]);
    let results = page.own_table(&format!("{sizes:?}"), || table(&sizes, residuals))?;
    let sets: Vec<String> = sizes
        .iter()
        .map(|size| format!("{} for {} × {}", size.sets, size.rows, size.columns))
        .collect();
    page.say(&format!(
        "A row is three normal factors plus normal noise. The noise is equal in all columns, or one column has a large part of it, \
         or the variance of column j decays as 1/j. So k = 2 leaves a factor out, and k = 10 or a 95% share fits noise.\n\n\
         Each training set gets its own model and limits, at the level {LEVEL}, and its own new rows. A cell's rate is the mean over \
         its training sets of the share of new rows beyond the limit. The numbers of sets are {}. \
         The table at the end uses a third as many, but for `f64`, `f32`, the sample of rows and `robust-rows` at 0.99.",
        text::list(&sets)
    ));

    let plain = results.rows().such_that(|row| row.has("case", "f64") || row.has("case", "f32"));
    for (name, limit) in ["t-squared", "q"].into_iter().zip(LIMITS) {
        let rows = plain.with("limit", limit);
        let finding = format!(
            "Over both precisions, the cells' rates run from {}, with standard errors of up to {:.2}%. The figure pools the two. \
             A single fit strays further, the more so with few rows: in the worst cell, one fit in ten flags over {:.1}%.",
            span(&rows, "false_alarms"),
            rows.most("standard_error"),
            rows.most("highest_tenth")
        );
        page.figure(
            name,
            &format!("False alarms of the 1% limit on {limit}"),
            false_alarm_figure(&rows),
            &finding,
        )?;
    }

    let loss = |cell: &Rows<'_>| mean(cell, "best_power") - mean(cell, "power");
    let cells = plain.groups(&["data", "residuals", "components", "limit"]);
    let finding = format!(
        "An outlier has factors {} times as large for T², and noise {} times as large for Q. Against a limit at the true 99% quantile, \
         which no training set reveals, the fitted limits catch {:.1} points fewer on average, and {:.0} at worst.",
        FAULTS[0].0,
        FAULTS[1].1,
        loss(&plain),
        cells.iter().map(loss).fold(0.0, f64::max)
    );
    page.figure("power", "Power", power_figure(&plain), &finding)?;

    page.say(&format!(
        "## Other data, and other ways to set the limits\n\n\
         With gaps, {:.0}% of the cells of training and new rows are missing. Sparse data keeps {:.0}% of its cells, so it is not normal. \
         A large file or a stream sets its limits from a sample, of at least {SAMPLE} rows. \"Distances alone\" is `Model::with_limits`. \
         Training rows are flagged by either limit, so twice the stated rate is right for them.",
        100.0 * GAPS,
        100.0 * DENSITY
    ));
    page.table(
        &["case", "outside 0.4% to 1.8%", "T²", "Q", "mean", "training rows"],
        results.rows().groups(&["case"]).iter().map(case_row),
    );
    Ok(())
}

fn main() -> std::process::ExitCode {
    Experiment::main("outlier-limits", "Limits on outliers", run)
}
