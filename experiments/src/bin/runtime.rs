//! How do time and memory grow with n, d and k, and which backend is fastest where?

use pcalab::text;
use pcalab_eval::Machine;
use pcalab_eval::results::{Results, Rows};
use pcalab_experiments::{Experiment, Result, all_ok, power_law, times};
use pcalab_report::Plot;
use pcalab_report::figure::{Figure, Panel, Scale, Series, Style};

const DECAY: f64 = 0.5;
/// The largest sizes, to which an exponent is fitted.
const FITTED: usize = 3;

fn main() -> std::process::ExitCode {
    Experiment::main("runtime", "Time and memory", run)
}

fn spec(page: &Experiment) -> String {
    let (shrink, seeds) = page.size((1, 3), (16, 1));
    let doubling = |first: usize, count: usize| (0..count).map(move |power| first << power);
    let mut spec = format!(
        r#"
        backends = ["auto", "covariance", "svd", "randomized", "krylov"]
        k = 10
        seeds = {seeds}
        time_limit = 3
        "#
    );
    for rows in doubling(4000 / shrink, page.size(7, 3)) {
        spec += &power_law("rows", (rows, 100), DECAY);
    }
    for columns in doubling(25, page.size(7, 3)) {
        spec += &power_law("columns", (8000 / shrink, columns), DECAY);
    }
    let counts: Vec<usize> = doubling(2, page.size(7, 3)).collect();
    spec += &(power_law("k", (8000 / shrink, 800 / shrink), DECAY) + &format!("k = {counts:?}\n"));
    let threads: Vec<usize> =
        doubling(1, Machine::current().threads.max(2).ilog2() as usize + 1).collect();
    spec += &(power_law("threads", (64_000 / shrink, 320 / shrink), DECAY)
        + &format!("threads = {threads:?}\nrepeats = 5\n"));
    let shrink = page.size(1, 10);
    for (rows, columns) in [
        (80_000, 200),
        (16_000, 1000),
        (8000, 2000),
        (4000, 4000),
        (2000, 8000),
        (1000, 16_000),
        (200, 80_000),
    ] {
        spec += &power_law("map", (rows / shrink, columns / shrink), DECAY);
        spec += page.size("k = [1, 4, 16, 64]\nseeds = 1\n", "k = [1, 4]\nrepeats = 1\n");
    }
    spec
}

fn run(page: &mut Experiment) -> Result {
    let results = page.sweep(&spec(page), &|_| Ok(vec![]))?;
    page.say(&format!(
        "The data is `f64` with variances 1/j, up to a rank of 400, and k = 10 unless it is said otherwise. A time is the median of \
         repeated whole fits, and memory is the peak heap beyond the data. An exponent is the least-squares slope, in logarithms, \
         through the {FITTED} largest sizes. `auto` changes method with the shape, so its exponents can mislead. Memory grows as \
         log n, since sums are added pairwise. A fit estimated to take over 3 s is skipped."
    ));
    for (factor, symbol) in [("rows", "n"), ("columns", "d"), ("k", "k")] {
        growth(page, &results, factor, symbol)?;
    }
    threads(page, &results)?;
    winners(page, &results)
}

/// p in y ∝ xᵖ.
fn exponent(series: &Series) -> f64 {
    let logs: Vec<(f64, f64)> =
        series.points.iter().rev().take(FITTED).map(|point| (point.x.ln(), point.y.ln())).collect();
    let middle = logs.iter().map(|log| log.0).sum::<f64>() / logs.len() as f64;
    logs.iter().map(|(x, y)| (x - middle) * y).sum::<f64>()
        / logs.iter().map(|(x, _)| (x - middle).powi(2)).sum::<f64>()
}

fn growth(page: &mut Experiment, results: &Results, factor: &str, symbol: &str) -> Result {
    let rows = results.rows().with("data", factor);
    let held = match factor {
        "rows" => format!("d = {}", rows.text("columns")),
        "columns" => format!("n = {}", rows.text("rows")),
        _ => rows.text("shape").replace('x', " × "),
    };
    for (column, noun, show) in [
        ("seconds", "Time", text::seconds as fn(f64) -> String),
        ("peak_bytes", "Memory", |bytes| text::bytes(bytes as u64)),
    ] {
        let plot =
            Plot { x_scale: Some(Scale::Log), ..Plot::new(factor, column) }.only("data", &[factor]);
        let mut figure = plot.figure(results)?;
        let mut slopes = Vec::new();
        for series in &mut figure.panels[0].series {
            let slope = format!("{:.2}", (100.0 * exponent(series)).round() / 100.0 + 0.0);
            slopes.push(format!("{slope} for `{}`", series.name));
            series.name += &format!(", exponent {slope}");
        }
        let largest = rows.with(factor, rows.most(factor)).with("backend", "auto");
        let finding = format!(
            "With {held}, the exponent of {} in {symbol} is {}. At {symbol} = {}, `auto` takes {}.",
            noun.to_lowercase(),
            text::list(&slopes),
            largest.text(factor),
            show(largest.median(column))
        );
        page.figure(
            &format!("{}-by-{symbol}", noun.to_lowercase()),
            &format!("{noun} against {symbol}"),
            figure,
            &finding,
        )?;
    }
    Ok(())
}

fn threads(page: &mut Experiment, results: &Results) -> Result {
    let plot = Plot {
        y_label: Some("speed-up over the median on one thread".into()),
        y_scale: Some(Scale::Linear),
        ..Plot::new("threads", "seconds")
    }
    .only("data", &["threads"]);
    let mut figure = plot.figure(results)?;
    let rows = plot.rows(results)?;
    let mut gains = Vec::new();
    let panel: &mut Panel = &mut figure.panels[0];
    for series in &mut panel.series {
        let alone = series.points[0].y;
        for point in &mut series.points {
            (point.y, point.low, point.high) =
                (alone / point.y, alone / point.high, alone / point.low);
        }
        gains.extend(
            series.points.last().map(|point| format!("{} for `{}`", times(point.y), series.name)),
        );
    }
    panel.guide("perfect", panel.span().map(|threads| (threads, threads)));
    let finding = format!(
        "On {}, the speed-up from {} threads is {}.",
        rows.text("shape").replace('x', " × "),
        rows.most("threads"),
        text::list(&gains)
    );
    page.figure("threads", "Speed-up from threads", figure, &finding)
}

/// The fastest method that met the tolerance, and `auto`'s time over its.
fn winner<'a>(cell: &Rows<'a>) -> (&'a str, f64) {
    let rivals = cell
        .groups(&["backend"])
        .into_iter()
        .filter(|rows| all_ok(rows) && rows.text("backend") != "auto");
    let best = rivals
        .min_by(|a, b| a.median("seconds").total_cmp(&b.median("seconds")))
        .unwrap_or_default();
    (best.text("backend"), cell.with("backend", "auto").median("seconds") / best.median("seconds"))
}

fn winners(page: &mut Experiment, results: &Results) -> Result {
    let plot = Plot::new("k", "shape").only("data", &["map"]);
    let figure = plot.map(results, |cell| {
        let (name, ratio) = winner(cell);
        (Style::backend(name).colour, name.into(), format!("auto {}", times(ratio)))
    })?;
    let cells = plot.rows(results)?.groups(&["shape", "k"]);
    let mut names: Vec<&str> = cells.iter().map(|cell| winner(cell).0).collect();
    names.sort_unstable();
    let wins: Vec<String> = names
        .chunk_by(PartialEq::eq)
        .map(|wins| format!("`{}` wins {}", wins[0], wins.len()))
        .collect();
    let ratios = || cells.iter().map(|cell| winner(cell).1);
    let worst = cells
        .iter()
        .max_by(|a, b| winner(a).1.total_cmp(&winner(b).1))
        .ok_or("the map is empty")?;
    let finding = format!(
        "Of {} problems with the same number of cells, {}. `auto` takes {} the winner's time in the geometric mean, and at worst {}, \
         on {} with k = {}.",
        cells.len(),
        text::list(&wins),
        times((ratios().map(f64::ln).sum::<f64>() / cells.len() as f64).exp()),
        times(winner(worst).1),
        worst.text("shape").replace('x', " × "),
        worst.text("k")
    );
    let note = "The colour is the fastest backend that met the tolerance. The text is the time of auto over its.".into();
    page.figure(
        "winners",
        "The fastest right answer, by shape and k",
        Figure { note, ..figure },
        &finding,
    )
}
