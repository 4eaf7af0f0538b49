//! Does the cost model name the right backend, and predict its time and memory?

mod measure;

use pcalab::text;
use pcalab_eval::results::{Row, Rows, median};
use pcalab_experiments::{Experiment, Result, times};
use pcalab_report::figure::{Axis, Colour, Figure, MapTile, Panel, Scale, Series, Style};

use self::measure::{BACKENDS, Draw, HOPELESS};

fn main() -> std::process::ExitCode {
    Experiment::main("advisor", "The advisor and auto", run)
}

fn run(page: &mut Experiment) -> Result {
    let draw = page.size(
        Draw { seed: 8, problems: 150, cells: 3e7, seconds: 1.0, rounds: 9 },
        Draw { seed: 0, problems: 6, cells: 6e4, seconds: 1.0, rounds: 1 },
    );
    let results = page.own_table(&format!("{draw:?}"), || measure::table(draw))?;
    let rows = results.rows();
    let least = page.size(0.01, 0.0);
    let problems = rows.groups(&["problem"]);
    let share = |is: fn(&Rows<'_>) -> bool| problems.iter().filter(|problem| is(problem)).count();
    page.say(&format!(
        "{} problems were drawn at random, from a seed that played no part in setting the model: n and d from 20 to 200,000 and k from 1 to \
         all, evenly in their logarithms; {} are sparse and {} are in `f32`. Variances fall as a power or geometrically, by up to 10¹⁴, or \
         are spikes over level noise. A problem has at most {:.0} million entries, and `auto` was expected to take at most {}. Every choice is made at the built-in rates.",
        problems.len(),
        share(|problem| problem.most("density") < 1.0),
        share(|problem| problem.text("dtype") == "f32"),
        draw.cells / 1e6,
        text::seconds(draw.seconds)
    ));
    page.say(&format!(
        "The best backend is the quickest of `covariance`, `svd`, `krylov` and `randomized` that met the tolerance, or else `auto`. One \
         expected to take {HOPELESS} times as long as `auto` was not run. Each fit is graded by the [judge](../../docs/compare.md)."
    ));
    choices(page, &problems, least)?;
    winners(page, &problems)?;
    predictions(page, &rows)
}

fn number(row: Row<'_>, column: &str) -> f64 {
    row.number(column).unwrap_or(f64::NAN)
}

fn best<'a>(problem: &Rows<'a>) -> Row<'a> {
    let right = problem.such_that(|row| row.has("status", "ok") && !row.has("backend", "auto"));
    let quickest =
        right.iter().min_by(|a, b| number(**a, "seconds").total_cmp(&number(**b, "seconds")));
    quickest.copied().unwrap_or(problem[0])
}

/// How a way of choosing fared on one problem.
struct Score<'a> {
    chosen: Row<'a>,
    best: Row<'a>,
    ratio: f64,
}

/// `column` names the backend chosen, unless it is `auto`'s own choice.
fn scores<'a>(problems: &[Rows<'a>], column: Option<&str>) -> Vec<Score<'a>> {
    let score = |problem: &Rows<'a>| {
        let chosen = *problem
            .with("backend", column.map_or("auto", |column| problem.text(column)))
            .first()?;
        let best = best(problem);
        Some(Score { chosen, best, ratio: number(chosen, "seconds") / number(best, "seconds") })
    };
    problems.iter().filter_map(score).collect()
}

fn geometric_mean(scores: &[&Score<'_>]) -> f64 {
    (scores.iter().map(|score| score.ratio.ln()).sum::<f64>() / scores.len().max(1) as f64).exp()
}

fn choices(page: &mut Experiment, problems: &[Rows<'_>], least: f64) -> Result {
    let ways = [
        ("auto", None),
        ("advise FILE", Some("advised")),
        ("advise, by shape", Some("advised_by_shape")),
        ("scikit-learn's rule", Some("shape_rule")),
    ];
    let all = ways.map(|(_, column)| scores(problems, column));
    let is_right = |score: &&Score<'_>| score.chosen.has("status", "ok");
    let is_long = |score: &&Score<'_>| number(score.chosen, "seconds") > least;
    let worst = |scores: &mut dyn Iterator<Item = &Score<'_>>| {
        scores.map(|score| score.ratio).fold(1.0, f64::max)
    };
    let summary = |scores: &[Score<'_>]| {
        let right: Vec<&Score<'_>> = scores.iter().filter(is_right).collect();
        (
            scores.len() - right.len(),
            geometric_mean(&right),
            worst(&mut right.iter().copied().filter(is_long)),
        )
    };
    let mut panel = Panel::default();
    let mut plot = |name: &str, style: Style, scores: &[Score<'_>], right: bool| {
        let kept = scores.iter().filter(|score| is_right(score) == right);
        let series = Series::new(
            name,
            style.unjoined(),
            kept.map(|score| (number(score.best, "seconds"), score.ratio)),
        );
        panel.series.extend(Some(series).filter(|series| !series.points.is_empty()));
    };
    plot("scikit-learn's rule", Style::backend("covariance"), &all[3], true);
    plot("the same, missing the tolerance", Style::backend("randomized"), &all[3], false);
    plot("auto", Style::backend("auto"), &all[0], true);
    plot("auto, missing the tolerance", Style::other(1), &all[0], false);
    let figure = Figure {
        x: Axis::new("time of the best backend (s)", Scale::Log),
        y: Axis::new("time over the best backend's", Scale::Log),
        panels: vec![panel],
        ..Figure::default()
    };
    let ours = summary(&all[0]);
    let theirs = summary(&all[3]);
    let finding = format!(
        "`auto` missed the tolerance on {} of {} problems. It took {:.2}× the best backend's time in the geometric mean, and at worst {} among fits over {}. \
         scikit-learn's shape rule, on the same backends, missed it on {}; on the others it took {:.2}× and at worst {}.",
        ours.0,
        problems.len(),
        ours.1,
        times(ours.2),
        text::seconds(least),
        theirs.0,
        theirs.1,
        times(theirs.2)
    );
    page.figure("choices", "Time of the backend chosen", figure.with_level("1.5×", 1.5), &finding)?;
    page.table(
        &["choice", "problems", "misses", "geometric mean", "worst"],
        ways.iter().zip(&all).map(|((name, _), scores)| {
            let (misses, mean, worst) = summary(scores);
            vec![
                name.to_string(),
                scores.len().to_string(),
                misses.to_string(),
                format!("{mean:.2}×"),
                times(worst),
            ]
        }),
    );

    let is_safe = |score: &&Score<'_>| score.best.has("predicted_status", "ok");
    page.say(&format!(
        "A backend can meet the tolerance by luck, with rounding errors far under their bound. `auto` does not count on that. Where the best \
         backend was also safe by the model's bound, `auto` took at worst {}. Its slowest cases:",
        times(worst(&mut all[0].iter().filter(is_long).filter(is_safe)))
    ));
    let mut slow: Vec<&Score<'_>> = all[0].iter().filter(is_long).collect();
    slow.sort_by(|a, b| b.ratio.total_cmp(&a.ratio));
    page.table(
        &["problem", "k", "λ₁/λₖ", "auto ran", "best", "safe", "ratio"],
        slow.iter().take(5).map(|score @ Score { chosen, best, ratio }| {
            let kind = if number(*chosen, "density") < 1.0 { "sparse " } else { "" };
            vec![
                format!(
                    "{kind}{} × {}, {}",
                    chosen.text("rows"),
                    chosen.text("columns"),
                    chosen.text("dtype")
                ),
                chosen.text("k").into(),
                text::error(number(*chosen, "variance_range")),
                chosen.text("ran").into(),
                best.text("backend").into(),
                if is_safe(score) { "yes" } else { "no" }.into(),
                times(*ratio),
            ]
        }),
    );
    Ok(())
}

fn winners(page: &mut Experiment, problems: &[Rows<'_>]) -> Result {
    // Where `auto` itself is advised, the method that it ran is what was meant.
    let method =
        |row: Row<'_>| BACKENDS[1..].iter().position(|name| row.has("ran", name)).unwrap_or(0);
    let mut panels = Vec::new();
    let mut agreed = Vec::new();
    for (title, column) in [("advise FILE", "advised"), ("scikit-learn's rule", "shape_rule")] {
        let mut places: Vec<_> = scores(problems, Some(column))
            .iter()
            .map(|score| (method(score.best), method(score.chosen)))
            .collect();
        places.sort_unstable();
        agreed.push(places.iter().filter(|place| place.0 == place.1).count());
        let tile = |same: &[(usize, usize)]| {
            let (colour, meaning) = if same[0].0 == same[0].1 {
                (Colour(0, 114, 178), "the same")
            } else {
                (Colour(230, 159, 0), "another")
            };
            MapTile {
                place: same[0],
                colour,
                meaning: meaning.into(),
                text: same.len().to_string(),
                is_marked: false,
            }
        };
        panels.push(Panel {
            arrows: vec![],
            title: title.into(),
            series: vec![],
            tiles: places.chunk_by(PartialEq::eq).map(tile).collect(),
        });
    }
    let axis = |label: &str| Axis {
        categories: BACKENDS[1..].iter().map(ToString::to_string).collect(),
        ..Axis::new(label, Scale::Linear)
    };
    let figure = Figure {
        x: axis("measured winner"),
        y: axis("predicted winner"),
        panels,
        note: "Each square counts problems.".into(),
        ..Figure::default()
    };
    let finding = format!(
        "With a pilot sketch, the advice names the measured winner on {} of {} problems. scikit-learn's rule does on {}.",
        agreed[0],
        problems.len(),
        agreed[1]
    );
    page.figure("winners", "Predicted against measured winners", figure, &finding)
}

/// Each prediction in `column` over what was `measured`, ascending.
fn ratios(rows: &Rows<'_>, column: &str, measured: &str) -> Vec<f64> {
    let mut ratios: Vec<f64> =
        rows.iter().map(|&row| number(row, column) / number(row, measured)).collect();
    ratios.sort_by(f64::total_cmp);
    ratios
}

fn typical_error(rows: &Rows<'_>, column: &str) -> String {
    let mut errors: Vec<f64> =
        ratios(rows, column, "seconds").iter().map(|ratio| (ratio - 1.0).abs()).collect();
    errors.sort_by(f64::total_cmp);
    text::percent(median(&errors))
}

fn predictions(page: &mut Experiment, rows: &Rows<'_>) -> Result {
    let scatter = |measured: &str, predicted: &str, unit: &str| {
        let series = |rows: &Rows<'_>| {
            let points = rows.iter().map(|&row| (number(row, measured), number(row, predicted)));
            Series::new(
                rows.text("backend"),
                Style::backend(rows.text("backend")).unjoined(),
                points,
            )
        };
        let mut panel = Panel {
            series: rows.groups(&["backend"]).iter().map(series).collect(),
            ..Panel::default()
        };
        panel.guide("exact", panel.span().map(|x| (x, x)));
        let [x, y] = ["measured", "predicted"]
            .map(|which| Axis::new(&format!("{which} {unit}"), Scale::Log));
        Figure { x, y, panels: vec![panel], ..Figure::default() }
    };
    let spread = ratios(rows, "predicted_seconds_calibrated", "seconds");
    let finding = format!(
        "Over {} fits, with a pilot sketch and rates calibrated just before, the predicted time is off by {} at the median, and nine in ten \
         predictions are from {} to {} the real time. At the built-in rates it is off by {} with the pilot, and by {} from the shape alone.",
        rows.len(),
        typical_error(rows, "predicted_seconds_calibrated"),
        times(spread[spread.len() / 20]),
        times(spread[spread.len() - 1 - spread.len() / 20]),
        typical_error(rows, "predicted_seconds"),
        typical_error(rows, "predicted_seconds_by_shape")
    );
    page.figure(
        "time",
        "Predicted time",
        scatter("seconds", "predicted_seconds_calibrated", "time (s)"),
        &finding,
    )?;
    let [pilot, shape] = ["predicted_bytes", "predicted_bytes_by_shape"]
        .map(|column| ratios(rows, column, "peak_bytes"));
    let finding = format!(
        "With a pilot sketch, the predicted memory is at least {:.2}× the real peak, and {} at the median. From the shape alone it is at least {:.2}×, and \
         under 0.9× on {} fits.",
        pilot[0],
        times(median(&pilot)),
        shape[0],
        shape.partition_point(|&ratio| ratio < 0.9)
    );
    page.figure(
        "memory",
        "Predicted memory",
        scatter("peak_bytes", "predicted_bytes", "memory (bytes)"),
        &finding,
    )
}
