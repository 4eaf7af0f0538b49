//! How do the same problems fare in pcalab's backends, nalgebra and linfa-reduction?

use std::panic::catch_unwind;
use std::time::Instant;

use linfa::traits::Fit;
use pcalab::text::{self, error};
use pcalab_eval::results::{Results, Rows, median};
use pcalab_eval::sweep::{Measures, TrialFit};
use pcalab_experiments::{Experiment, Result, all_ok, power_law, times};
use pcalab_report::Plot;

const PEERS: [&str; 2] = ["nalgebra", "linfa"];
const OURS: [&str; 3] = ["auto", "covariance", "svd"];

fn main() -> std::process::ExitCode {
    // A peer's panic is a result here, and not worth a message each time.
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|place| place.file().contains("linfa")) {
            usual(panic)
        }
    }));
    Experiment::main("libraries", "pcalab, nalgebra and linfa-reduction", run)
}

/// The median time of three calls, and the last one's answer.
fn timed<T>(call: impl Fn() -> T) -> (f64, T) {
    let once = || {
        let start = Instant::now();
        let answer = call();
        (start.elapsed().as_secs_f64(), answer)
    };
    let runs = [once(), once(), once()];
    let mut seconds = runs.each_ref().map(|run| run.0);
    seconds.sort_by(f64::total_cmp);
    let [.., (_, answer)] = runs;
    (median(&seconds), answer)
}

/// Calls a peer as its own users would, on data already in its own type and with none of pcalab's checks.
fn bare_call(&TrialFit { source, model, .. }: &TrialFit<'_>) -> pcalab::Result<Measures> {
    let (rows, columns) = source.shape();
    Ok(match model.run().backend.as_str() {
        "nalgebra" => {
            let data = nalgebra::DMatrix::from_fn(rows, columns, |i, j| source.get(i, j));
            let decompose = || {
                let mut centred = data.clone();
                for mut column in centred.column_iter_mut() {
                    column.add_scalar_mut(-column.mean());
                }
                centred.try_svd(false, true, 5.0 * f64::EPSILON, 100 * rows.min(columns))
            };
            vec![("bare_seconds", timed(decompose).0)]
        }
        "linfa" => {
            let scaled = |factor: f64| {
                linfa::DatasetBase::from(ndarray::Array2::from_shape_fn(
                    (rows, columns),
                    |(i, j)| factor * source.get(i, j),
                ))
            };
            let count = model.n_components();
            let squared_norm = model.total_variance() * (rows - 1) as f64;
            let fit =
                |data| catch_unwind(|| linfa_reduction::Pca::params(count).fit(data)).ok()?.ok();
            let raw = scaled(1.0);
            let suited = scaled(squared_norm.sqrt().recip());
            let (seconds, fitted) = timed(|| fit(&suited));
            let Some(fitted) = fitted else { return Ok(vec![]) };
            vec![
                ("bare_seconds", seconds),
                (
                    "reported_variance_ratio",
                    fitted.explained_variance()[0] * squared_norm / model.explained_variance()[0],
                ),
                ("fails_unscaled", f64::from(fit(&raw).is_none())),
            ]
        }
        _ => vec![],
    })
}

fn run(page: &mut Experiment) -> Result {
    let (seeds, step) = page.size((3, 1), (1, 4));
    let conditions: Vec<String> =
        (1..=12).step_by(step).map(|power| format!("1e{power}")).collect();
    let mut spec = format!(
        r#"
        backends = {:?}
        k = 3
        threads = 1
        seeds = {seeds}

        [[data]]
        name = "conditioned"
        generator = "spectrum"
        shape = "500x60"
        rank = 5
        k = 5
        condition = [{}]
        repeats = 1

        [[data]]
        sample = ["iris", "wine", "digits"]
        repeats = 9
        "#,
        [&OURS[..], &PEERS].concat(),
        conditions.join(", ")
    );
    for &(rows, columns) in
        &[(20, 5), (2000, 50), (50_000, 100), (100, 5000), (1000, 1000)][..page.size(5, 2)]
    {
        spec += &power_law(&format!("{rows} × {columns}"), (rows, columns), 0.5);
    }
    let results = page.sweep(&spec, &bare_call)?;
    page.say(
        "pcalab's backends rest on faer. nalgebra has no PCA, so it takes the full SVD of a centred copy. linfa-reduction's `Pca` runs \
         LOBPCG. Both use one thread, so pcalab is held to one as well. All is in `f64`, with k = 3 and variances 1/j for the generated shapes.",
    );
    speed(page, &results)?;
    accuracy(page, &results)
}

fn speed(page: &mut Experiment, results: &Results) -> Result {
    let problems =
        results.rows().such_that(|row| !row.has("data", "conditioned")).groups(&["data"]);
    let names: Vec<&str> = problems.iter().map(|rows| rows.text("data")).collect();
    let plot = |y: &str, backends: &[&str]| {
        Plot::new("data", y).only("data", &names).only("backend", backends)
    };
    let mut figure = plot("seconds", &OURS).figure(results)?;
    let peers = plot("bare_seconds", &PEERS).figure(results)?;
    if peers.x.categories != figure.x.categories {
        return Err("neither peer solved one of the problems".into());
    }
    figure.panels[0].series.extend(peers.panels.into_iter().flat_map(|panel| panel.series));

    let ours = |rows: &Rows<'_>| rows.with("backend", "auto").median("seconds");
    let ratio = |rows: &Rows<'_>, peer: &str| {
        rows.with("backend", peer).median("bare_seconds") / ours(rows)
    };
    let best =
        |rows: &Rows<'_>| PEERS.map(|peer| ratio(rows, peer)).into_iter().fold(f64::NAN, f64::min);
    let (wins, losses): (Vec<&Rows<'_>>, Vec<_>) =
        problems.iter().partition(|rows| best(rows) > 1.0);
    let losses: Vec<String> = losses
        .iter()
        .map(|rows| format!("{} ({} as long)", rows.text("data"), times(best(rows).recip())))
        .collect();
    let finding = format!(
        "`auto` is faster than both peers on {} of {} problems, by up to {} over the quicker of them. It loses on {}.",
        wins.len(),
        problems.len(),
        times(problems.iter().map(best).fold(f64::NAN, f64::max)),
        if losses.is_empty() { "none".into() } else { text::list(&losses) }
    );
    page.figure("speed", "Time on one thread", figure, &finding)?;
    page.say("A peer's time is its bare call (`bare_seconds`), without the copy and the residual check that pcalab's wrapper adds. Its time over `auto`'s is in brackets.");
    let line = |rows: &Rows<'_>| {
        let peer = |peer: &str| match rows.with("backend", peer) {
            own if own.numbers("bare_seconds").is_empty() => own.text("status").into(),
            own => format!(
                "{} ({}){}",
                text::seconds(own.median("bare_seconds")),
                times(ratio(rows, peer)),
                if all_ok(&own) { "" } else { ", misses the tolerance" }
            ),
        };
        [rows.text("data").into(), text::seconds(ours(rows))]
            .into_iter()
            .chain(PEERS.map(peer))
            .collect()
    };
    page.table(&["problem", "auto", "nalgebra", "linfa-reduction"], problems.iter().map(line));
    Ok(())
}

fn accuracy(page: &mut Experiment, results: &Results) -> Result {
    let plot = Plot::new("condition", "value_error").only("data", &["conditioned"]);
    let rows = plot.rows(results)?;
    let record = |backend: &str| {
        format!("`{backend}` in {}", rows.with("backend", backend).with("status", "ok").len())
    };
    let finding = format!(
        "Of {} trials on 500 × 60 data of rank 5, with k = 5, the tolerance is met by {}.",
        rows.with("backend", "auto").len(),
        text::list(&OURS.into_iter().chain(PEERS).map(record).collect::<Vec<_>>())
    );
    page.figure(
        "accuracy",
        "Error against the condition number, by library",
        plot.figure(results)?,
        &finding,
    )?;
    let line = |rows: &Rows<'_>| {
        let counts = ["ok", "inaccurate", "not-converged", "failed"]
            .map(|status| rows.with("status", status).len().to_string());
        [rows.text("backend").into()]
            .into_iter()
            .chain(counts)
            .chain([error(rows.most("value_error"))])
            .collect()
    };
    page.table(
        &["backend", "ok", "inaccurate", "not converged", "failed", "worst error"],
        rows.groups(&["backend"]).iter().map(line),
    );
    let fails: Vec<String> = results
        .rows()
        .with("fails_unscaled", 1)
        .groups(&["data"])
        .iter()
        .map(|rows| rows.text("data").into())
        .collect();
    let digits = results.rows().with("data", "digits").with("backend", "linfa");
    page.say(&format!(
        "`linfa` fails where linfa-reduction returns fewer components than were asked for. linfa-reduction is given \
         data scaled to a norm of 1, which suits its absolute stopping rule, and only its axes and singular values are graded. Its own \
         `explained_variance` divides by k − 1 and not n − 1: on digits, with n = {} and k = {}, it is {:.0} times too large. \
         Given the data unscaled, it panics or returns an error on: {}.",
        digits.text("rows"),
        digits.text("k"),
        digits.median("reported_variance_ratio"),
        if fails.is_empty() { "none of these problems".into() } else { text::list(&fails) }
    ));
    Ok(())
}
