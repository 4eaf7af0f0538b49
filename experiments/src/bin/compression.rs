//! What is kept, and what is lost, when components are dropped?

use pcalab::backends::Auto;
use pcalab::{Mat, Pca, Source};
use pcalab_data::Sample;
use pcalab_eval::results::Results;
use pcalab_experiments::{Experiment, Result, record};
use pcalab_linalg::random::Random;
use pcalab_report::Plot;
use pcalab_report::figure::{Axis, Colour, Figure, MapTile, Panel, Scale, Series, Style};
use serde_json::json;

const COUNTS: [usize; 6] = [1, 2, 5, 10, 20, 40];

fn main() -> std::process::ExitCode {
    Experiment::main("compression", "Compression", run)
}

/// The rows as k components give them back.
fn rebuilt(source: Source<'_>, k: usize) -> Result<Mat<f64>> {
    let model = Pca::new().components(k).fit_source(&Auto, source)?;
    Ok(model.inverse_transform(&model.transform_source::<f64>(source)?)?)
}

fn table(problems: &[(&str, Source<'_>)]) -> Result<Results> {
    let mut results = Results::default();
    for &(name, source) in problems {
        for k in 1..=source.shape().1 {
            let model = Pca::new().components(k).fit_source(&Auto, source)?;
            let near = rebuilt(source, k)?;
            let lost =
                Mat::from_fn(near.nrows(), near.ncols(), |i, j| near[(i, j)] - source.get(i, j))
                    .squared_norm_l2();
            let kept = model.explained_variance_ratio().iter().sum::<f64>();
            let lost = lost / (model.total_variance() * (near.nrows() - 1) as f64);
            results.push(record(
                json!({ "data": name, "k": k }),
                json!({ "kept": kept, "lost": lost }),
            ));
        }
    }
    Ok(results)
}

/// The rows and what k components leave of them, seen along the columns `across` and `up`.
fn view(title: &str, data: &Mat<f64>, k: usize, (across, up): (usize, usize)) -> Result<Panel> {
    let points = |rows: &Mat<f64>| {
        (0..rows.nrows()).map(|i| (rows[(i, across)], rows[(i, up)])).collect::<Vec<_>>()
    };
    let near = rebuilt(Source::F64(data.as_ref()), k)?;
    let series = vec![
        Series::new("data", Style::FAINT, points(data)),
        Series::new("rebuilt", Style::group(1).unjoined(), points(&near)),
    ];
    Ok(Panel { title: title.into(), series, ..Panel::default() })
}

/// Four images, one a row, at each of the `COUNTS` and then as they are.
fn mosaic(digits: Source<'_>) -> Result<Figure> {
    let mut panel = Panel::default();
    let mut x = Axis::new("components", Scale::Linear);
    let mut y = Axis::default();
    (x.categories, y.categories) = (vec![String::new(); 9 * 7], vec![String::new(); 9 * 4]);
    for (place, k) in COUNTS.into_iter().chain([64]).enumerate() {
        x.categories[9 * place + 3] = k.to_string();
        let images = rebuilt(digits, k)?;
        for (image, pixel) in (0..4).flat_map(|image| (0..64).map(move |pixel| (image, pixel))) {
            let colour = Colour(0, 0, 0)
                .faded(1.0 - (images[([7, 14, 12, 0][image], pixel)] / 16.0).clamp(0.0, 1.0));
            let place = (9 * place + pixel % 8, 9 * image + 8 - pixel / 8);
            panel.tiles.push(MapTile {
                place,
                colour,
                meaning: String::new(),
                text: String::new(),
                is_marked: false,
            });
        }
    }
    Ok(Figure { x, y, panels: vec![panel], ..Figure::default() })
}

fn run(page: &mut Experiment) -> Result {
    let mut random = Random::new(0);
    let mut mixed = |weights: Mat<f64>| random.matrix(150, weights.nrows()) * weights;
    let line = mixed(pcalab::faer::mat![[1.0, 2.0], [0.0, 0.3]]);
    let cloud = mixed(Mat::<f64>::identity(2, 2) * 1.5);
    let sheet = mixed(pcalab::faer::mat![[1.5, 0.0, 0.9], [0.0, 1.2, 0.0], [0.0, 0.0, 0.2]]);
    let digits = Sample::by_name("digits")?.read(&Default::default())?;
    let digits = digits.source().rows(0..page.size(1797, 100));
    let generated = [("near y = 2x", &line), ("uncorrelated", &cloud), ("near a plane", &sheet)];
    let problems: Vec<_> = generated
        .iter()
        .map(|(name, data)| (*name, Source::F64(data.as_ref())))
        .chain([("digits", digits)])
        .collect();
    let results =
        page.own_table("150 normal points of each kind, and digits", || table(&problems))?;
    let all = results.rows();
    let kept = |data: &str, k: usize| {
        format!("{:.1}%", 100.0 * all.with("data", data).with("k", k).median("kept"))
    };
    let figure = |x: &str, y: &str, panels| Figure {
        x: Axis::new(x, Scale::Linear),
        y: Axis::new(y, Scale::Linear),
        panels,
        ..Figure::default()
    };
    page.say("Each row is replaced by its scores on k components, and then rebuilt from them.");

    let panels =
        vec![view("near y = 2x", &line, 1, (0, 1))?, view("uncorrelated", &cloud, 1, (0, 1))?];
    let finding = format!(
        "PCA compresses correlation. One component keeps {} of the variance of points near y = 2x, and {} of a round cloud's.",
        kept("near y = 2x", 1),
        kept("uncorrelated", 1)
    );
    page.figure("line", "Two columns to one", figure("x", "y", panels), &finding)?;

    let panels = vec![
        view("edge on: z against x", &sheet, 2, (0, 2))?,
        view("from above: y against x", &sheet, 2, (0, 1))?,
    ];
    let finding = format!(
        "Points near a tilted plane lose only their thickness: two components keep {}, and one {}.",
        kept("near a plane", 2),
        kept("near a plane", 1)
    );
    page.figure("plane", "Three columns to two", figure("x", "z or y", panels), &finding)?;

    let finding = format!(
        "Of the variance of 64 pixels, 5 components keep {}, 10 keep {} and 20 keep {}.",
        kept("digits", 5),
        kept("digits", 10),
        kept("digits", 20)
    );
    page.figure("digits", "Digits rebuilt at rising k", mosaic(digits)?, &finding)?;

    let gaps =
        all.iter().filter_map(|row| Some((row.number("kept")? + row.number("lost")? - 1.0).abs()));
    let finding = format!(
        "The squared error is the variance left out, as Eckart and Young's theorem has it: in every row of the table the two agree to {:.0e}.",
        gaps.fold(0.0, f64::max)
    );
    let plot = Plot {
        y_label: Some("squared error, as a share of the variance".into()),
        y_scale: Some(Scale::Linear),
        ..Plot::new("k", "lost").only("data", &["digits"])
    };
    page.figure("error", "Error against k, on digits", plot.figure(&results)?, &finding)
}
