//! What the experiments share. Each is a sweep, some figures of its table, and findings whose numbers
//! are read from that table.

#![forbid(unsafe_code)]

mod gallery;
pub mod hard_data;
pub mod random_problem;
pub mod textbook;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use pcalab::{text, write_atomically};
use pcalab_eval::results::{Cells, Results, Rows, VERSION, cells};
use pcalab_eval::sweep::{MANIFEST, Manifest, Measure, RESULTS, Spec, Sweep, Trial};
use pcalab_report::figure::Figure;
use pcalab_report::{Align, TextTable};
use serde_json::json;

#[global_allocator]
static ALLOCATOR: pcalab_eval::CountingAllocator = pcalab_eval::CountingAllocator;

/// The result of an experiment, or of a step in one.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const PAGE: &str = "README.md";
/// Seconds between lines of progress.
const LOG_EVERY: u64 = 15;

/// Runs an experiment, and writes its table, figures and findings.
#[derive(Parser)]
struct Arguments {
    /// Run a small version, in seconds
    #[arg(long)]
    quick: bool,
    /// Run as many trials as the paper did, where the default is fewer
    #[arg(long, conflicts_with = "quick")]
    paper: bool,
    /// Carry on from an interrupted run
    #[arg(long)]
    resume: bool,
    /// Run nothing, and write the figures and findings from the saved table
    #[arg(long, conflicts_with = "resume")]
    redraw: bool,
    /// The folder of all the reports [default: reports, or target/quick-reports with --quick]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

/// An experiment under way, and its page so far.
pub struct Experiment {
    name: &'static str,
    arguments: Arguments,
    folder: PathBuf,
    page: String,
}

impl Experiment {
    /// The `main` of the experiment called `name`.
    pub fn main(name: &'static str, title: &str, body: fn(&mut Self) -> Result) -> ExitCode {
        let arguments = Arguments::parse();
        let usual = if arguments.quick { "target/quick-reports" } else { "reports" };
        let reports = arguments.out.clone().unwrap_or(usual.into());
        let mut experiment =
            Self { name, arguments, folder: reports.join(name), page: format!("# {title}\n") };
        match body(&mut experiment)
            .and_then(|()| experiment.finish())
            .and_then(|()| gallery::write(&reports))
        {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => {
                eprintln!("error: {name}: {error}");
                ExitCode::FAILURE
            }
        }
    }

    /// `full`, or `quick` in a quick run.
    pub fn size<T>(&self, full: T, quick: T) -> T {
        if self.arguments.quick { quick } else { full }
    }

    /// Whether to run as many trials as the paper did.
    pub fn follows_paper(&self) -> bool {
        self.arguments.paper
    }

    /// The results of a `spec`, which may name the [`textbook`] methods too.
    pub fn sweep(&self, spec: &str, measure: Measure<'_>) -> Result<Results> {
        if self.arguments.redraw {
            return Ok(Results::read(&self.folder.join(RESULTS))?);
        }
        let text: String = spec.trim().lines().map(|line| line.trim().to_owned() + "\n").collect();
        let spec = Spec::parse(&text, self.name.as_ref(), textbook::registry)?;
        let start = Instant::now();
        let logged = std::cell::Cell::new(None);
        let observe = |_: &Trial, done: usize| {
            let period = Some(start.elapsed().as_secs() / LOG_EVERY);
            if logged.replace(period) != period {
                eprintln!("{}: trial {} of {}", self.name, done + 1, spec.trials.len());
            }
        };
        let results =
            Sweep { spec: &spec, fresh: !self.arguments.resume, measure, observe: &observe }
                .run(&self.folder)?;
        eprintln!("{}: done in {}", self.name, text::seconds(start.elapsed().as_secs_f64()));
        Ok(results)
    }

    /// A table that no sweep can make, in the way that `spec` describes. It cannot be resumed.
    pub fn own_table(&self, spec: &str, make: impl FnOnce() -> Result<Results>) -> Result<Results> {
        self.side_table(RESULTS, || {
            let results = make()?;
            std::fs::create_dir_all(&self.folder)?;
            Manifest::of_program(spec).save(&self.folder.join(MANIFEST))?;
            Ok(results)
        })
    }

    /// A second table, saved as `file`.
    pub fn side_table(
        &self,
        file: &str,
        make: impl FnOnce() -> Result<Results>,
    ) -> Result<Results> {
        let path = self.folder.join(file);
        if !self.arguments.redraw {
            make()?.save(&path)?;
        }
        Ok(Results::read(&path)?)
    }

    /// A side table that needs more than cargo. Without a way to `make` it, any saved one is used.
    pub fn optional_table(
        &self,
        file: &str,
        make: Option<impl FnOnce() -> Result<Results>>,
    ) -> Result<Option<Results>> {
        let path = self.folder.join(file);
        match make {
            Some(make) => self.side_table(file, make).map(Some),
            None if path.exists() => Ok(Some(Results::read(&path)?)),
            None => Ok(None),
        }
    }

    /// Adds a paragraph.
    pub fn say(&mut self, paragraph: &str) {
        self.page += &format!("\n{}\n", paragraph.trim_end());
    }

    /// Adds a table whose first column is words and whose others are numbers.
    pub fn table(
        &mut self,
        headings: &[&'static str],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) {
        let align = std::iter::once(Align::Left).chain(std::iter::repeat(Align::Right));
        self.say(
            &TextTable {
                columns: headings.iter().copied().zip(align).collect(),
                rows: rows.into_iter().collect(),
            }
            .markdown(),
        );
    }

    /// Saves a figure, and adds a section with its one `finding`.
    pub fn figure(&mut self, name: &str, title: &str, figure: Figure, finding: &str) -> Result {
        if figure.panels.is_empty() {
            return Err(format!("the figure `{name}` has nothing to show").into());
        }
        self.picture(name, title, &Figure { title: title.into(), ..figure }.svg()?, finding)
    }

    /// The same, for any `svg`.
    pub fn picture(&mut self, name: &str, title: &str, svg: &str, finding: &str) -> Result {
        write_atomically(&self.folder.join(format!("{name}.svg")), |out| {
            out.write_all(svg.as_bytes())
        })?;
        self.say(&format!("## {title}\n\n![{title}]({name}.svg)\n\n{finding}"));
        Ok(())
    }

    fn finish(&mut self) -> Result {
        if let Some(line) = self.page.lines().find(|line| line.contains("NaN")) {
            return Err(format!("a finding rests on rows that the table lacks: {line}").into());
        }
        let manifest = Manifest::read(&self.folder.join(MANIFEST))?;
        let flag = [(self.arguments.quick, " --quick"), (self.arguments.paper, " --paper")]
            .into_iter()
            .find(|flag| flag.0);
        self.say(&format!(
            "## Source\n\nFrom `just report {}{}` on {}, {}. The numbers are read from [{RESULTS}]({RESULTS}); [{MANIFEST}]({MANIFEST}) has the spec and the versions.",
            self.name,
            flag.map_or("", |flag| flag.1),
            manifest.cpu,
            text::count(manifest.threads, "thread")
        ));
        Ok(write_atomically(&self.folder.join(PAGE), |out| out.write_all(self.page.as_bytes()))?)
    }
}

/// A `[[data]]` table called `name`, with σⱼ = j^−`decay` up to a rank of at most 400.
pub fn power_law(name: &str, (rows, columns): (usize, usize), decay: f64) -> String {
    let rank = (rows - 1).min(columns).min(400);
    let condition = text::significant((rank as f64).powf(decay), 3);
    format!(
        "\n[[data]]\nname = \"{name}\"\ngenerator = \"spectrum\"\nspectrum = \"power\"\nshape = \"{rows}x{columns}\"\nrank = {rank}\ncondition = {condition}\n"
    )
}

/// A row of an experiment's own table: what was run, and then what was measured.
pub fn record(factors: serde_json::Value, measures: serde_json::Value) -> Cells {
    let [version, status] = [json!({ "format_version": VERSION }), json!({ "status": "ok" })];
    [version, factors, status, measures].iter().flat_map(cells).collect()
}

/// The mean of a `column`.
pub fn mean(rows: &Rows<'_>, column: &str) -> f64 {
    rows.numbers(column).iter().sum::<f64>() / rows.len() as f64
}

/// Whether every one of `rows` met the tolerance.
pub fn all_ok(rows: &Rows<'_>) -> bool {
    !rows.is_empty() && rows.iter().all(|row| row.has("status", "ok"))
}

/// A ratio, such as "2.4×".
pub fn times(ratio: f64) -> String {
    format!("{}×", text::significant(ratio, 2))
}
