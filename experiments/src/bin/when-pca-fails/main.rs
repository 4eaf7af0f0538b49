//! Where is PCA the wrong tool, does pcalab say so, and what works instead?

mod outside;
mod problems;

use std::time::Instant;

use pcalab::{Mat, Source, text};
use pcalab_eval::Fidelity;
use pcalab_eval::results::{Cells, Results, Row, Rows};
use pcalab_experiments::hard_data::{Draws, KINDS};
use pcalab_experiments::{Experiment, Result, record};
use pcalab_report::figure::{Picture, Sheet};
use serde_json::json;

use self::problems::Problem;

/// The rows that are drawn.
const DRAWN: usize = 400;

fn main() -> std::process::ExitCode {
    Experiment::main("when-pca-fails", "When PCA fails", run)
}

/// The row of the table for a `method`, in its `column` of the sheet, that gave these `scores`.
fn judged(
    problem: &Problem,
    (column, method): (&str, &str),
    scores: &Mat<f64>,
    seconds: f64,
) -> Result<Cells> {
    let count = problem.data.nrows() - problem.outliers;
    let [found, truth] = [scores, &problem.truth].map(|rows| Source::F64(rows.subrows(0, count)));
    let Fidelity { trustworthiness, distances, accuracy } =
        Fidelity::of(found, truth, Some(&problem.classes[..count]))?;
    let coordinate = |(i, j): (usize, usize)| {
        format!("{:.3e}", if j < scores.ncols() { scores[(i, j)] } else { 0.0 })
    };
    let picture: Vec<String> =
        (0..count.min(DRAWN)).flat_map(|i| [(i, 0), (i, 1)]).map(coordinate).collect();
    let measures = json!({
        "trustworthiness": trustworthiness, "distances": distances, "accuracy": accuracy, "seconds": seconds,
        "picture": format!("[{}]", picture.join(" ")),
    });
    Ok(record(json!({ "data": problem.name, "column": column, "method": method }), measures))
}

fn ours(problems: &[Problem]) -> Result<Results> {
    let mut results = Results::default();
    for problem in problems {
        for (names, method) in [
            (("PCA", "PCA"), &problems::plain()),
            (("pcalab's remedy", problem.remedy.0), &problem.remedy.1),
        ] {
            method(&problem.data)?;
            let start = Instant::now();
            let scores = method(&problem.data)?;
            results.push(judged(problem, names, &scores, start.elapsed().as_secs_f64())?);
        }
    }
    Ok(results)
}

fn firing(planted: usize, sound: usize) -> Result<Results> {
    let mut results = Results::default();
    let mut draws = Draws::new(2026);
    for (case, count) in KINDS.map(|kind| (Some(kind), planted)).into_iter().chain([(None, sound)])
    {
        let found = (0..count).map(|_| draws.diagnoses(case)).collect::<Result<Vec<_>>>()?;
        let mut counts = json!({ "draws": count, "any": found.iter().filter(|kinds| !kinds.is_empty()).count() });
        for kind in KINDS.iter() {
            counts[kind.to_string()] =
                found.iter().filter(|kinds| kinds.contains(kind)).count().into()
        }
        results.push(record(
            json!({ "planted": case.map_or("nothing".into(), |kind| kind.to_string()) }),
            counts,
        ));
    }
    Ok(results)
}

fn number(row: Row<'_>, column: &str) -> f64 {
    row.number(column).unwrap_or(f64::NAN)
}

/// To two decimals, with no sign on a zero.
fn score(row: Row<'_>, measure: &str) -> String {
    format!("{:.2}", (100.0 * number(row, measure)).round() / 100.0 + 0.0)
}

fn picture(problem: &Problem, row: Row<'_>) -> Picture {
    let numbers: Vec<f64> = row
        .text("picture")
        .trim_matches(['[', ']'])
        .split(' ')
        .filter_map(|text| text.parse().ok())
        .collect();
    let scores =
        ["trustworthiness", "distances", "accuracy"].map(|measure| score(row, measure)).join(" · ");
    let name = Some(row.text("method")).filter(|&method| method != row.text("column"));
    Picture {
        points: numbers
            .chunks(2)
            .zip(&problem.classes)
            .map(|(place, &class)| (place[0], place[1], class))
            .collect(),
        is_graded: problem.classes.contains(&4),
        caption: [scores].into_iter().chain(name.map(String::from)).collect(),
    }
}

fn grid(page: &mut Experiment, problems: &[Problem], tables: &[Rows<'_>]) -> Result {
    let of = |problem: &Problem| {
        Vec::from_iter(tables.iter().flat_map(|table| table.with("data", problem.name).to_vec()))
    };
    let sheet = Sheet {
        columns: of(&problems[0]).iter().map(|row| row.text("column").into()).collect(),
        rows: problems
            .iter()
            .map(|problem| {
                (
                    problem.name.into(),
                    of(problem).into_iter().map(|row| picture(problem, row)).collect(),
                )
            })
            .collect(),
    };
    let change = |problem: &Problem| {
        let [before, after] = [0, 1].map(|place| score(of(problem)[place], "accuracy"));
        format!("from {before} to {after} on {}", problem.name)
    };
    let finding = format!(
        "Under each picture are its trustworthiness, distance correlation and accuracy. pcalab's remedy takes the last {}. Where PCA's \
         picture is faithful, the remedy only makes it easier to use: it straightens the circles' classes, and turns the parts onto the axes.",
        text::list(&problems.iter().map(change).collect::<Vec<_>>())
    );
    page.picture("grid", "Seven hard data sets in two dimensions", &sheet.svg(), &finding)?;
    let row = |problem: &Problem| {
        let best = |measure: &str| {
            let rows = of(problem)
                .into_iter()
                .rev()
                .max_by(|a, b| number(*a, measure).total_cmp(&number(*b, measure)));
            rows.map(|row| format!("{}, {}", row.text("method"), score(row, measure)))
                .unwrap_or_default()
        };
        [problem.name.into()]
            .into_iter()
            .chain(["trustworthiness", "distances", "accuracy"].map(best))
            .collect()
    };
    page.table(
        &["the best on", "trustworthiness", "distances", "accuracy"],
        problems.iter().map(row),
    );
    let time = |rows: Rows<'_>| {
        let seconds = [rows.least("seconds"), rows.median("seconds"), rows.most("seconds")]
            .map(text::seconds);
        [rows.text("column").into()].into_iter().chain(seconds).collect()
    };
    page.table(
        &["time", "least", "median", "most"],
        tables.iter().flat_map(|table| table.groups(&["column"])).map(time),
    );
    Ok(())
}

fn run(page: &mut Experiment) -> Result {
    let (rows, planted, sound) = page.size((1000, 200, 1000), (100, 1, 2));
    let problems = problems::all(rows)?;
    let results = page.own_table(&format!("{rows} rows"), || ours(&problems))?;
    let python = std::env::var_os(outside::PYTHON);
    let others = page.optional_table(
        "outside.csv",
        python.as_ref().map(|python| || outside::table(python, &problems)),
    )?;
    page.say(&format!(
        "Each data set has {rows} rows, and each method maps them to two dimensions. One judge scores them all against where the rows \
         should lie: unrolled, clean, or as the hidden amounts. *Trustworthiness* asks whether a row's ten nearest neighbours are truly near it, \
         *distances* is the correlation of all distances with the true ones, and *accuracy* is that of a linear classifier on held-out rows. \
         Outlying rows are fitted, but neither scored nor drawn. Each picture has its own scales."
    ));
    page.say(
        "The remedy is chosen to suit each data set. The other libraries' methods keep one setting for all, and get categories as codes, \
         and would do better if tuned; `just outside` runs them into [outside.csv](outside.csv), which has their versions. NMF gets the data less its least value.",
    );
    let tables = [
        Some(results.rows()),
        others.as_ref().map(|table| table.rows().such_that(|row| !row.text("picture").is_empty())),
    ];
    grid(page, &problems, &Vec::from_iter(tables.into_iter().flatten()))?;
    if let Some(table) = &others {
        outside::autoencoder(page, table)?;
    }

    let counts = page.side_table("diagnoses.csv", || firing(planted, sound))?;
    page.say(
        "## How often each diagnosis fires\n\nSound data is normal, from 20 × 2 to 3,000 × 200, with variances that fall as a power or geometrically. \
         Planted cases have 300 to 3,000 rows and 5 to 60 columns. A planted fault can rightly bring a second diagnosis with it.",
    );
    let row = |row: &Row<'_>| {
        let own = Some(row.text(row.text("planted"))).filter(|own| !own.is_empty()).unwrap_or("–");
        vec![
            row.text("planted").into(),
            row.text("draws").into(),
            own.into(),
            row.text("any").into(),
        ]
    };
    page.table(
        &["planted", "draws", "its own diagnosis", "any diagnosis"],
        counts.rows().iter().map(row),
    );
    Ok(())
}
